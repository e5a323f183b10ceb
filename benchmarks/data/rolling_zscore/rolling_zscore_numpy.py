"""How many standard deviations each value lies from the mean of the window that it ends."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def kernel(x: np.ndarray, width: int) -> np.ndarray:
    windows = sliding_window_view(x, width, axis=1)
    mean = windows.mean(axis=-1)
    deviation = windows.std(axis=-1)
    return (x[:, width - 1 :] - mean) / (deviation + 1e-8)
