"""Solve A x = b by LU factorisation without pivoting, then L y = b and U x = y. From PolyBench."""

import numpy as np


def kernel(A: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    N = A.shape[0]
    for i in range(N):
        for j in range(i):
            A[i, j] = (A[i, j] - A[i, :j] @ A[:j, j]) / A[j, j]
        for j in range(i, N):
            A[i, j] -= A[i, :i] @ A[:i, j]

    y = np.zeros_like(b)
    for i in range(N):
        y[i] = b[i] - A[i, :i] @ y[:i]
    x = np.zeros_like(b)
    for i in range(N - 1, -1, -1):
        x[i] = (y[i] - A[i, i + 1 :] @ x[i + 1 :]) / A[i, i]
    return x, y
