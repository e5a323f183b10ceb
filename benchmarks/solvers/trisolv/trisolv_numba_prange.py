"""Blocked substitution: threads subtract the solved unknowns from a block's rows, four rows at a time."""

import numpy as np
from numba import njit, prange

BLOCK = 64


@njit(fastmath=True)
def subtract_solved(L: np.ndarray, x: np.ndarray, b: np.ndarray, i: int, solved: int) -> None:
    last = x.size - 1  # A group that passes the end does the last row again.
    k, l, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)
    p = q = r = s = 0.0
    for j in range(solved):
        p += L[i, j] * x[j]
        q += L[k, j] * x[j]
        r += L[l, j] * x[j]
        s += L[m, j] * x[j]
    x[i], x[k], x[l], x[m] = b[i] - p, b[k] - q, b[l] - r, b[m] - s


@njit(fastmath=True, error_model="numpy")
def solve_block(L: np.ndarray, x: np.ndarray, start: int, stop: int) -> None:
    unknowns = x[start:stop]
    for i in range(stop - start):
        row = L[start + i, start:stop]
        total = 0.0
        for j in range(i):
            total += row[j] * unknowns[j]
        unknowns[i] = (unknowns[i] - total) / row[i]


@njit(parallel=True)
def kernel(L: np.ndarray, x: np.ndarray, b: np.ndarray) -> None:
    for start in range(0, x.size, BLOCK):
        stop = min(start + BLOCK, x.size)
        for group in prange((stop - start + 3) // 4):
            subtract_solved(L, x, b, start + 4 * group, start)
        solve_block(L, x, start, stop)
