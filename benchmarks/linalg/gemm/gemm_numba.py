"""The product is BLAS's, as in the reference; one pass applies both scalars, with no scaled copy of A."""

import numpy as np
from numba import njit


@njit
def update(
    alpha: float, beta: float, C: np.ndarray, A: np.ndarray, B: np.ndarray, product: np.ndarray
) -> None:
    np.dot(A, B, product)
    for i in range(C.shape[0]):
        for j in range(C.shape[1]):
            C[i, j] = alpha * product[i, j] + beta * C[i, j]


def kernel(alpha: float, beta: float, C: np.ndarray, A: np.ndarray, B: np.ndarray) -> None:
    # NumPy asks for huge pages and Numba does not, which saves thousands of page faults.
    update(alpha, beta, C, A, B, np.empty(C.shape))
