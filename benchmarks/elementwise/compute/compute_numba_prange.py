"""One pass with no temporaries: memory bandwidth is the limit."""

import numpy as np
from numba import njit, prange


@njit(parallel=True)
def kernel(array_1: np.ndarray, array_2: np.ndarray, a: int, b: int, c: int) -> np.ndarray:
    result = np.empty_like(array_1)
    for i in prange(result.shape[0]):
        for j in range(result.shape[1]):
            result[i, j] = a * min(max(array_1[i, j], 2), 10) + b * array_2[i, j] + c
    return result
