"""Each row of C is a combination of the rows of B, so the inner loop is contiguous and vectorises."""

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
def kernel(alpha: float, beta: float, C: np.ndarray, A: np.ndarray, B: np.ndarray) -> None:
    M, N = C.shape
    weights = np.empty(M)
    for i in range(M):
        for k in range(M):
            weights[k] = alpha * A[max(i, k), min(i, k)]
        for j in range(N):
            C[i, j] *= beta
        add_rows(C[i], weights, B)
