"""Gaussian blur as a pass down the columns and one along the rows. The edge pixels repeat outwards."""

import numpy as np


def kernel(image: np.ndarray, sigma: float, radius: int) -> np.ndarray:
    H, W, _ = image.shape
    taps = np.exp(-0.5 * (np.arange(-radius, radius + 1, dtype=image.dtype) / sigma) ** 2)
    taps /= taps.sum()
    padded = np.pad(image, ((radius, radius), (radius, radius), (0, 0)), mode="edge")
    columns = np.zeros_like(padded[:H])
    for offset, tap in enumerate(taps):
        columns += tap * padded[offset : offset + H]
    blurred = np.zeros_like(image)
    for offset, tap in enumerate(taps):
        blurred += tap * columns[:, offset : offset + W]
    return blurred
