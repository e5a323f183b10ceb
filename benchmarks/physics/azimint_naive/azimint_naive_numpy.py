"""Mean detector intensity per radial bin, one bin at a time. From pyFAI's azimuthal integration."""

import numpy as np


def kernel(data: np.ndarray, radius: np.ndarray, npt: int) -> np.ndarray:
    largest = radius.max()
    result = np.zeros(npt, dtype=data.dtype)
    for b in range(npt):
        inner = largest * b / npt
        outer = largest * (b + 1) / npt
        in_bin = (inner <= radius) & (radius < outer)
        result[b] = data[in_bin].mean()
    return result
