"""One pass over both matrices; the scalars multiply the sums instead of making scaled copies."""

import numpy as np
from numba import njit, prange


@njit(parallel=True, fastmath=True)
def kernel(alpha: float, beta: float, A: np.ndarray, B: np.ndarray, x: np.ndarray) -> np.ndarray:
    y = np.empty(A.shape[0])
    for i in prange(A.shape[0]):
        a = b = 0.0
        for j in range(x.size):
            a += A[i, j] * x[j]
            b += B[i, j] * x[j]
        y[i] = alpha * a + beta * b
    return y
