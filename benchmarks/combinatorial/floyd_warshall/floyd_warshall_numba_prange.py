"""Takes a block of pivots at a time: each row then meets them all while in the cache, on any thread."""

import numpy as np
from numba import njit, prange

BLOCK = 16


@njit
def relax(path: np.ndarray, i: int, pivots: np.ndarray, first: int, start: int, stop: int) -> None:
    """Take row i through the pivots from start to stop, counted from the vertex `first`."""
    for k in range(start, stop):
        to_pivot = path[i, first + k]
        for j in range(path.shape[1]):
            # Numba would widen the sum to 64 bits, and halve the vector.
            path[i, j] = min(path[i, j], np.int32(to_pivot + pivots[k, j]))


@njit(parallel=True)
def kernel(path: np.ndarray) -> None:
    N = path.shape[0]
    pivots = np.empty((BLOCK, N), path.dtype)  # each pivot's row as it stands at that pivot's turn
    for first in range(0, N, BLOCK):
        count = min(BLOCK, N - first)
        for k in range(count):
            relax(path, first + k, pivots, first, 0, k)
            for j in range(N):
                pivots[k, j] = path[first + k, j]
        for row in prange(N):
            i = np.int64(row)
            relax(path, i, pivots, first, i - first if first <= i < first + count else 0, count)
