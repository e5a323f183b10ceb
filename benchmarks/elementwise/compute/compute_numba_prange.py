"""One pass with no temporaries: memory bandwidth is the limit."""

import numpy as np
from numba import njit, prange


@njit(parallel=True)
def combine(array_1: np.ndarray, array_2: np.ndarray, a: int, b: int, c: int, result: np.ndarray) -> None:
    for i in prange(result.shape[0]):
        for j in range(result.shape[1]):
            result[i, j] = a * min(max(array_1[i, j], 2), 10) + b * array_2[i, j] + c


def kernel(array_1: np.ndarray, array_2: np.ndarray, a: int, b: int, c: int) -> np.ndarray:
    # NumPy asks for huge pages and Numba does not; the page faults would take longer than the work.
    result = np.empty_like(array_1)
    combine(array_1, array_2, a, b, c, result)
    return result
