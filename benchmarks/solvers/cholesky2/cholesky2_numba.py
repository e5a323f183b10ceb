"""The factor is LAPACK's, as in the reference; only the lower triangle is written back."""

import numpy as np
from numba import njit


@njit
def kernel(A: np.ndarray) -> None:
    L = np.linalg.cholesky(A)
    for i in range(A.shape[0]):
        for j in range(i + 1):
            A[i, j] = L[i, j]
