"""The Thomas algorithm, for a tridiagonal system in each column. lower[0] and upper[-1] have no effect."""

import numpy as np


def kernel(lower: np.ndarray, diagonal: np.ndarray, upper: np.ndarray, rhs: np.ndarray) -> np.ndarray:
    N = len(rhs)
    ratio = np.empty_like(rhs)
    x = np.empty_like(rhs)
    ratio[0] = upper[0] / diagonal[0]
    x[0] = rhs[0] / diagonal[0]
    for i in range(1, N):
        pivot = diagonal[i] - lower[i] * ratio[i - 1]
        ratio[i] = upper[i] / pivot
        x[i] = (rhs[i] - lower[i] * x[i - 1]) / pivot
    for i in range(N - 2, -1, -1):
        x[i] -= ratio[i] * x[i + 1]
    return x
