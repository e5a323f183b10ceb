"""Threads share the fibres and multiply three at a time in registers, so nothing large is allocated."""

import numpy as np
from numba import config, njit, prange


@njit(fastmath=True)
def tile(X: np.ndarray, Y: np.ndarray, i: int, j: int, out: np.ndarray) -> None:
    """The dot products of three rows of X with four rows of Y: twelve sums in registers for seven loads."""
    i1, i2 = min(i + 1, len(X) - 1), min(i + 2, len(X) - 1)  # Past the edge, the last row is read again.
    s00 = s01 = s02 = s03 = s10 = s11 = s12 = s13 = s20 = s21 = s22 = s23 = 0.0
    for k in range(X.shape[1]):
        a0, a1, a2, b0, b1, b2, b3 = (
            X[i, k],
            X[i1, k],
            X[i2, k],
            Y[j, k],
            Y[j + 1, k],
            Y[j + 2, k],
            Y[j + 3, k],
        )
        s00, s10, s20 = s00 + a0 * b0, s10 + a1 * b0, s20 + a2 * b0
        s01, s11, s21 = s01 + a0 * b1, s11 + a1 * b1, s21 + a2 * b1
        s02, s12, s22 = s02 + a0 * b2, s12 + a1 * b2, s22 + a2 * b2
        s03, s13, s23 = s03 + a0 * b3, s13 + a1 * b3, s23 + a2 * b3
    out[0, j], out[0, j + 1], out[0, j + 2], out[0, j + 3] = s00, s01, s02, s03
    out[1, j], out[1, j + 1], out[1, j + 2], out[1, j + 3] = s10, s11, s12, s13
    out[2, j], out[2, j + 1], out[2, j + 2], out[2, j + 3] = s20, s21, s22, s23


@njit
def multiply(fibres: np.ndarray, columns: np.ndarray) -> None:
    products = np.empty((3, len(columns)))
    for i in range(0, len(fibres), 3):
        for j in range(0, len(columns), 4):
            tile(fibres, columns, i, j, products)
        for r in range(min(3, len(fibres) - i)):
            for p in range(fibres.shape[1]):
                fibres[i + r, p] = products[r, p]


@njit(parallel=True)
def kernel(NR: int, NQ: int, NP: int, A: np.ndarray, C4: np.ndarray) -> None:
    fibres, parts = A.reshape(NR * NQ, NP), config.NUMBA_NUM_THREADS
    columns = np.empty(((NP + 3) // 4 * 4, NP))
    for j in range(len(columns)):
        for k in range(NP):
            columns[j, k] = C4[k, min(j, NP - 1)]
    for t in prange(parts):
        multiply(fibres[NR * NQ * t // parts : NR * NQ * (t + 1) // parts], columns)
