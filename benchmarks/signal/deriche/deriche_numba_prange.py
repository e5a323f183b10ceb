"""Along rows, both directions run in one loop and overlap; along columns, the recursion vectorises."""

import numpy as np
from numba import config, njit, prange

Filter = tuple[float, float, float, float, float, float]


@njit(fastmath={"contract"})
def filter_row(x: np.ndarray, out: np.ndarray, weights: Filter) -> None:
    c0, c1, d1, d2, b1, b2 = weights
    before = f1 = f2 = after1 = after2 = g1 = g2 = 0.0
    out[:] = 0.0
    for j in range(x.size):
        k = x.size - 1 - j
        f1, f2 = c0 * x[j] + c1 * before + b2 * f2 + b1 * f1, f1
        g1, g2 = d1 * after1 + d2 * after2 + b2 * g2 + b1 * g1, g1
        before, after1, after2 = x[j], x[k], after1
        out[j] += f1
        out[k] += g1


@njit(fastmath={"contract"})
def filter_columns(image: np.ndarray, out: np.ndarray, start: int, stop: int, weights: Filter) -> None:
    c0, c1, d1, d2, b1, b2 = weights
    n = stop - start
    before, f1, f2 = np.zeros(n), np.zeros(n), np.zeros(n)
    for i in range(len(image)):
        x, y = image[i, start:stop], out[i, start:stop]
        for j in range(n):
            y[j] = f2[j] = c0 * x[j] + c1 * before[j] + b1 * f1[j] + b2 * f2[j]
        before, f1, f2 = x, f2, f1
    after1, after2, g1, g2 = np.zeros(n), np.zeros(n), np.zeros(n), np.zeros(n)
    for i in range(len(image) - 1, -1, -1):
        y = out[i, start:stop]
        for j in range(n):
            g2[j] = d1 * after1[j] + d2 * after2[j] + b1 * g1[j] + b2 * g2[j]
            y[j] += g2[j]
        after1, after2, g1, g2 = image[i, start:stop], after1, g2, g1


@njit(parallel=True)
def kernel(alpha: float, imgIn: np.ndarray) -> np.ndarray:
    W, H = imgIn.shape
    E = np.exp(-alpha)
    k = (1.0 - E) ** 2 / (1.0 + alpha * E - np.exp(2.0 * alpha))
    weights = (k, k * E * (alpha - 1.0), k * E * (alpha + 1.0), -k * E * E, 2.0**-alpha, -E * E)
    image, out = np.empty((W, H)), np.empty((W, H))
    for i in prange(W):
        filter_row(imgIn[i], image[i], weights)
    parts = config.NUMBA_NUM_THREADS
    for t in prange(parts):
        filter_columns(image, out, H * t // parts, H * (t + 1) // parts, weights)
    return out
