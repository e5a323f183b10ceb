"""Add the sum of tanh over the diagonal to a whole matrix, from Numba's five-minute guide."""

import numpy as np


def kernel(a: np.ndarray) -> np.ndarray:
    trace = 0.0
    for i in range(a.shape[0]):
        trace += np.tanh(a[i, i])
    return a + trace
