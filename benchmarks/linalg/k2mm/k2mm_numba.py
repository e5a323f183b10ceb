"""The products are BLAS's, as in the reference; one pass applies both scalars, with no scaled copy of A."""

import numpy as np
from numba import njit


@njit
def kernel(alpha: float, beta: float, A: np.ndarray, B: np.ndarray, C: np.ndarray, D: np.ndarray) -> None:
    product = A @ B @ C
    for i in range(D.shape[0]):
        for j in range(D.shape[1]):
            D[i, j] = alpha * product[i, j] + beta * D[i, j]
