"""Threads share the planes. Each is one long vector loop through the ends of its rows, which are then restored."""

import numpy as np
from numba import njit, prange


@njit(fastmath=True)
def plane(old: np.ndarray, new: np.ndarray, i: int, edges: np.ndarray) -> None:
    I, J, K = old.shape
    planes = old.reshape(I, J * K)
    below, here, above, out = planes[i - 1], planes[i], planes[i + 1], new[i].reshape(J * K)
    # An unsigned index needs no check for a negative one.
    one, row = np.uint64(1), np.uint64(K)
    for p in range(row, np.uint64(J * K - K)):
        neighbours = here[p - one] + here[p + one] + here[p - row] + here[p + row] + below[p] + above[p]
        out[p] = 0.25 * here[p] + 0.125 * neighbours
    for j in range(1, J - 1):
        new[i, j, 0], new[i, j, K - 1] = edges[i, j, 0], edges[i, j, 1]


@njit(parallel=True)
def sweep(old: np.ndarray, new: np.ndarray, edges: np.ndarray) -> None:
    for i in prange(old.shape[0] - 2):
        plane(old, new, i + 1, edges)


@njit
def kernel(TSTEPS: int, A: np.ndarray, B: np.ndarray) -> None:
    ends = max(A.shape[2] - 1, 1)
    A_edges, B_edges = A[:, :, ::ends].copy(), B[:, :, ::ends].copy()
    for _t in range(1, TSTEPS):
        sweep(A, B, B_edges)
        sweep(B, A, A_edges)
