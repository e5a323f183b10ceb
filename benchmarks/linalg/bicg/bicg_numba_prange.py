"""Both products in one pass over A, four rows at a time: memory bandwidth is the limit."""

import numpy as np
from numba import config, njit, prange


@njit(fastmath=True)
def both_products(
    A: np.ndarray, right: np.ndarray, left: np.ndarray, by_row: np.ndarray, by_column: np.ndarray
) -> None:
    """Add A @ right to by_row, and set by_column to left @ A."""
    M, N = A.shape
    by_column[:] = 0.0
    for i in range(0, M - 3, 4):
        a, b, c, d = A[i], A[i + 1], A[i + 2], A[i + 3]
        wa, wb, wc, wd = left[i], left[i + 1], left[i + 2], left[i + 3]
        p = q = r = s = 0.0
        for j in range(N):
            p += a[j] * right[j]
            q += b[j] * right[j]
            r += c[j] * right[j]
            s += d[j] * right[j]
            by_column[j] += wa * a[j] + wb * b[j] + wc * c[j] + wd * d[j]
        by_row[i] += p
        by_row[i + 1] += q
        by_row[i + 2] += r
        by_row[i + 3] += s
    for i in range(M - M % 4, M):
        for j in range(N):
            by_row[i] += A[i, j] * right[j]
            by_column[j] += left[i] * A[i, j]


@njit(parallel=True)
def kernel(A: np.ndarray, p: np.ndarray, r: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    N, M = A.shape
    parts = config.NUMBA_NUM_THREADS
    partial = np.empty((parts, M))
    q = np.zeros(N)
    for t in prange(parts):
        start, stop = N * t // parts, N * (t + 1) // parts
        both_products(A[start:stop], p, r[start:stop], q[start:stop], partial[t])
    for t in range(1, parts):
        for j in range(M):
            partial[0, j] += partial[t, j]
    return partial[0], q
