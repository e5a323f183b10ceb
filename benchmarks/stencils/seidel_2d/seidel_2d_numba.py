"""The independent terms vectorise, which leaves one multiply-add for each point in the serial chain."""

import numpy as np
from numba import njit


@njit(fastmath={"contract"})
def kernel(TSTEPS: int, N: int, A: np.ndarray) -> None:
    ninth = 1.0 / 9.0
    known = np.empty(N)
    for _t in range(1, TSTEPS):
        for i in range(N - 2):
            for j in range(N - 2):
                above = A[i, j] + A[i, j + 1] + A[i, j + 2]
                below = A[i + 2, j] + A[i + 2, j + 1] + A[i + 2, j + 2]
                known[j] = ninth * (above + below + (A[i + 1, j + 1] + A[i + 1, j + 2]))
            left = A[i + 1, 0]
            for j in range(N - 2):
                left = A[i + 1, j + 1] = ninth * left + known[j]
