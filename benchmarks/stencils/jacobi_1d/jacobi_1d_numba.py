"""Each sweep is one vectorised loop with no temporaries; it is too short to share among threads."""

import numpy as np
from numba import njit


@njit
def sweep(old: np.ndarray, new: np.ndarray) -> None:
    for i in range(old.size - 2):
        new[i + 1] = 0.33333 * (old[i] + old[i + 1] + old[i + 2])


@njit
def kernel(TSTEPS: int, A: np.ndarray, B: np.ndarray) -> None:
    for _t in range(1, TSTEPS):
        sweep(A, B)
        sweep(B, A)
