"""Each row of B gains a combination of the rows below it, so the inner loop is contiguous and vectorises."""

import numpy as np
from numba import njit


@njit(fastmath=True)
def add_rows(out: np.ndarray, weights: np.ndarray, rows: np.ndarray) -> None:
    """out += weights @ rows, four rows to each load and store of `out`."""
    count = weights.size
    for k in range(0, count - 3, 4):
        a, b, c, d = weights[k], weights[k + 1], weights[k + 2], weights[k + 3]
        for j in range(out.size):
            out[j] += a * rows[k, j] + b * rows[k + 1, j] + c * rows[k + 2, j] + d * rows[k + 3, j]
    for k in range(count - count % 4, count):
        a = weights[k]
        for j in range(out.size):
            out[j] += a * rows[k, j]


@njit
def kernel(alpha: float, A: np.ndarray, B: np.ndarray) -> None:
    M, N = B.shape
    for i in range(M):
        add_rows(B[i], A[i + 1 :, i], B[i + 1 :])
        for j in range(N):
            B[i, j] *= alpha
