"""A is read from memory once: four rows give their dot products and are added while still in the cache."""

import numpy as np
from numba import config, njit, prange


@njit(fastmath=True)
def accumulate(A: np.ndarray, x: np.ndarray, y: np.ndarray) -> None:
    M, N = A.shape
    y[:] = 0.0
    for i in range(0, M - 3, 4):
        a, b, c, d = A[i], A[i + 1], A[i + 2], A[i + 3]
        p = q = r = s = 0.0
        for j in range(N):
            p += a[j] * x[j]
            q += b[j] * x[j]
            r += c[j] * x[j]
            s += d[j] * x[j]
        for j in range(N):
            y[j] += p * a[j] + q * b[j] + r * c[j] + s * d[j]
    for a in A[M - M % 4 :]:
        p = 0.0
        for j in range(N):
            p += a[j] * x[j]
        for j in range(N):
            y[j] += p * a[j]


@njit(parallel=True)
def kernel(A: np.ndarray, x: np.ndarray) -> np.ndarray:
    M, N = A.shape
    parts = config.NUMBA_NUM_THREADS
    partial = np.empty((parts, N))
    for t in prange(parts):
        accumulate(A[M * t // parts : M * (t + 1) // parts], x, partial[t])
    for t in range(1, parts):
        for j in range(N):
            partial[0, j] += partial[t, j]
    return partial[0]
