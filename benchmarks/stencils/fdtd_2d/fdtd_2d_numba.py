"""The three updates go row by row together, so each step passes over the fields once."""

import numpy as np
from numba import njit


@njit(fastmath=True)
def kernel(TMAX: int, ex: np.ndarray, ey: np.ndarray, hz: np.ndarray, _fict_: np.ndarray) -> None:
    NX, NY = hz.shape
    for t in range(TMAX):
        ey[0, :] = _fict_[t]
        for i in range(NX):
            for j in range(NY - 1):
                ex[i, j + 1] -= 0.5 * (hz[i, j + 1] - hz[i, j])
            if i + 1 < NX:
                ey[i + 1, NY - 1] -= 0.5 * (hz[i + 1, NY - 1] - hz[i, NY - 1])
                for j in range(NY - 1):
                    below = ey[i + 1, j] - 0.5 * (hz[i + 1, j] - hz[i, j])
                    hz[i, j] -= 0.7 * (ex[i, j + 1] - ex[i, j] + below - ey[i, j])
                    ey[i + 1, j] = below
