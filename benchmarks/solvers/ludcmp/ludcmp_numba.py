"""Doolittle's order with a transposed copy of L, so that every inner loop is contiguous and vectorises."""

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
def factorise(A: np.ndarray) -> None:
    N = A.shape[0]
    columns = np.empty((N, N))  # of L, each as a row
    for k in range(N):
        subtract_rows(A[k, k:], A[k, :k], A, k)
        column = columns[k, k + 1 :]
        for i in range(column.size):
            column[i] = A[k + 1 + i, k]
        subtract_rows(column, A[:k, k], columns, k + 1)
        scale = 1.0 / A[k, k]
        for i in range(column.size):
            column[i] *= scale
            A[k + 1 + i, k] = column[i]


@njit(fastmath=True)
def dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for j in range(a.size):
        total += a[j] * b[j]
    return total


@njit(error_model="numpy")
def kernel(A: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    factorise(A)
    x, y = np.empty_like(b), np.empty_like(b)
    for i in range(b.size):
        y[i] = b[i] - dot(A[i, :i], y[:i])
    for i in range(b.size - 1, -1, -1):
        x[i] = (y[i] - dot(A[i, i + 1 :], x[i + 1 :])) / A[i, i]
    return x, y
