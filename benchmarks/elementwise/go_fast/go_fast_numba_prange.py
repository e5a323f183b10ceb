"""Threads share both the diagonal and the addition, where memory bandwidth is the limit."""

import numpy as np
from numba import njit, prange


@njit(parallel=True)
def add_trace(a: np.ndarray, result: np.ndarray) -> None:
    trace = 0.0
    for i in prange(a.shape[0]):
        trace += np.tanh(a[i, i])
    for i in prange(a.shape[0]):
        for j in range(a.shape[1]):
            result[i, j] = a[i, j] + trace


def kernel(a: np.ndarray) -> np.ndarray:
    # NumPy asks for huge pages and Numba does not; the page faults would take longer than the work.
    result = np.empty_like(a)
    add_trace(a, result)
    return result
