"""Two passes over A and no temporary matrix: the update also accumulates y @ A."""

import numpy as np
from numba import config, njit, prange


@njit(parallel=True, fastmath=True)
def kernel(
    alpha: float,
    beta: float,
    A: np.ndarray,
    u1: np.ndarray,
    v1: np.ndarray,
    u2: np.ndarray,
    v2: np.ndarray,
    w: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    z: np.ndarray,
) -> None:
    M, N = A.shape
    parts = config.NUMBA_NUM_THREADS
    partial = np.zeros((parts, N))
    for t in prange(parts):
        for i in range(M * t // parts, M * (t + 1) // parts):
            first, second, weight = u1[i], u2[i], y[i]
            for j in range(N):
                updated = A[i, j] + first * v1[j] + second * v2[j]
                A[i, j] = updated
                partial[t, j] += weight * updated
    for j in range(N):
        total = 0.0
        for t in range(parts):
            total += partial[t, j]
        x[j] += beta * total + z[j]
    for i in prange(M):
        product = 0.0
        for j in range(N):
            product += A[i, j] * x[j]
        w[i] += alpha * product
