"""Threads share both the diagonal and the addition, where memory bandwidth is the limit."""

import numpy as np
from numba import njit, prange


@njit(parallel=True)
def kernel(a: np.ndarray) -> np.ndarray:
    trace = 0.0
    for i in prange(a.shape[0]):
        trace += np.tanh(a[i, i])
    return a + trace
