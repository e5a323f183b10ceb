"""The product is BLAS's, as in the reference; threads apply both scalars in one pass, with no scaled copy of A."""

import numpy as np
from numba import njit, prange


@njit(parallel=True)
def kernel(alpha: float, beta: float, C: np.ndarray, A: np.ndarray, B: np.ndarray) -> None:
    product = A @ B
    for i in prange(C.shape[0]):
        for j in range(C.shape[1]):
            C[i, j] = alpha * product[i, j] + beta * C[i, j]
