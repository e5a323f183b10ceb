"""One loop over each row's entries, with no gathered copy of x."""

import numpy as np
from numba import njit


@njit(fastmath=True)
def kernel(A_row: np.ndarray, A_col: np.ndarray, A_val: np.ndarray, x: np.ndarray) -> np.ndarray:
    y = np.empty(A_row.size - 1)
    for i in range(y.size):
        total = 0.0
        for k in range(A_row[i], A_row[i + 1]):
            total += A_val[k] * x[A_col[k]]
        y[i] = total
    return y
