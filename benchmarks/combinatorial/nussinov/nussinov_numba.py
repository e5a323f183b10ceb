"""A finished cell updates the rest of its row at once, which turns the strided search into a vector loop."""

import numpy as np
from numba import njit


@njit
def kernel(N: int, seq: np.ndarray) -> np.ndarray:
    T = np.zeros((N, N), dtype=np.int32)
    for i in range(N - 2, -1, -1):
        for j in range(i + 1, N):
            paired = T[i + 1, j - 1] + (j - i >= 2 and seq[i] + seq[j] == 3)
            best = T[i, j] = max(T[i, j], T[i, j - 1], T[i + 1, j], paired)
            # An unsigned index needs no check for a negative one.
            for later in range(np.uint64(j + 1), np.uint64(N)):
                T[i, later] = max(T[i, later], np.int32(best + T[j + 1, later]))
    return T
