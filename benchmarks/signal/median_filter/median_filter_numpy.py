"""Tukey's running median over a square around each pixel. The edge pixels repeat outwards."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def kernel(image: np.ndarray, radius: int) -> np.ndarray:
    side = 2 * radius + 1
    windows = sliding_window_view(np.pad(image, radius, mode="edge"), (side, side))
    return np.median(windows, axis=(2, 3))
