"""Builds the transposed factor row by row, so that the inner loop is contiguous and has no reduction."""

import numpy as np
from numba import njit


@njit(fastmath=True)
def subtract_rows(out: np.ndarray, weights: np.ndarray, rows: np.ndarray, first: int) -> None:
    """out -= weights @ rows[:, first:], four rows to each load and store of `out`."""
    count, at = weights.size, np.uint64(first)  # An unsigned index needs no check for a negative one.
    for k in range(0, count - 3, 4):
        a, b, c, d = weights[k], weights[k + 1], weights[k + 2], weights[k + 3]
        for j in range(np.uint64(out.size)):
            out[j] -= (
                a * rows[k, at + j]
                + b * rows[k + 1, at + j]
                + c * rows[k + 2, at + j]
                + d * rows[k + 3, at + j]
            )
    for k in range(count - count % 4, count):
        a = weights[k]
        for j in range(np.uint64(out.size)):
            out[j] -= a * rows[k, at + j]


@njit(error_model="numpy")
def kernel(A: np.ndarray) -> None:
    N = A.shape[0]
    U = np.empty((N, N))
    for k in range(N):
        row = U[k, k:]
        for j in range(N - k):
            row[j] = A[k + j, k]
        subtract_rows(row, A[k, :k], U, k)
        A[k, k] = np.sqrt(row[0])
        scale = 1.0 / A[k, k]
        for j in range(1, N - k):
            row[j] *= scale
            A[k + j, k] = row[j]
