"""Columns become rows, and one triangle of their dot products is computed in register tiles."""

import numpy as np
from numba import config, njit, prange

BAND = 24  # rows that stay in the cache while the others pass


@njit(fastmath=True)
def tile(X: np.ndarray, i: int, j: int, scale: float, out: np.ndarray) -> None:
    """The dot products of three rows with three others: nine sums in registers for six loads."""
    last = X.shape[0] - 1  # A tile that passes the edge does the last row again.
    i1, i2, j1, j2 = min(i + 1, last), min(i + 2, last), min(j + 1, last), min(j + 2, last)
    s00 = s01 = s02 = s10 = s11 = s12 = s20 = s21 = s22 = 0.0
    for k in range(X.shape[1]):
        a0, a1, a2, b0, b1, b2 = X[i, k], X[i1, k], X[i2, k], X[j, k], X[j1, k], X[j2, k]
        s00, s01, s02 = s00 + a0 * b0, s01 + a0 * b1, s02 + a0 * b2
        s10, s11, s12 = s10 + a1 * b0, s11 + a1 * b1, s12 + a1 * b2
        s20, s21, s22 = s20 + a2 * b0, s21 + a2 * b1, s22 + a2 * b2
    for row, first, second, third in ((i, s00, s01, s02), (i1, s10, s11, s12), (i2, s20, s21, s22)):
        out[row, j] = out[j, row] = scale * first
        out[row, j1] = out[j1, row] = scale * second
        out[row, j2] = out[j2, row] = scale * third


@njit(parallel=True)
def gram(X: np.ndarray, scale: float) -> np.ndarray:
    """scale * X @ X.T, from one triangle. Threads take bands of rows in turn, which evens out their work."""
    M, parts = X.shape[0], config.NUMBA_NUM_THREADS
    out = np.empty((M, M))
    for t in prange(parts):
        for band in range(BAND * t, M, BAND * parts):
            for j in range(band, M, 3):
                for i in range(band, min(band + BAND, j + 1), 3):
                    tile(X, i, j, scale, out)
    return out


@njit
def column_means(data: np.ndarray) -> np.ndarray:
    N, M = data.shape
    mean = np.zeros(M)
    for i in range(N):
        for j in range(M):
            mean[j] += data[i, j]
    for j in range(M):
        mean[j] /= N
    return mean


@njit(parallel=True, error_model="numpy")
def centre(data: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """Centre data in place and return its transpose."""
    N, M = data.shape
    columns = np.empty((M, N))
    for block in prange((N + 7) // 8):
        for j in range(M):
            for i in range(8 * block, min(8 * block + 8, N)):
                columns[j, i] = data[i, j] = data[i, j] - mean[j]
    return columns


@njit(error_model="numpy")
def kernel(M: int, float_n: float, data: np.ndarray) -> np.ndarray:
    return gram(centre(data, column_means(data)), 1.0 / (float_n - 1.0))
