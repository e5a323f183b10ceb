"""Each sweep is one vectorised loop with no temporaries. On a small grid that is faster than starting threads."""

import numpy as np
from numba import njit


@njit
def sweep(old: np.ndarray, new: np.ndarray) -> None:
    for i in range(old.shape[0] - 2):
        above, row, below, out = old[i], old[i + 1], old[i + 2], new[i + 1]
        for j in range(row.size - 2):
            out[j + 1] = 0.2 * (row[j + 1] + above[j + 1] + below[j + 1] + row[j] + row[j + 2])


@njit
def kernel(TSTEPS: int, A: np.ndarray, B: np.ndarray) -> None:
    for _t in range(1, TSTEPS):
        sweep(A, B)
        sweep(B, A)
