"""The product without BLAS, whose threads would fight Numba's: register tiles over cached panels of B."""

import numpy as np
from numba import config, njit, prange

PANEL_BYTES = 320 * 1024  # of B's columns, which stay in the second-level cache while the rows of A pass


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


@njit(fastmath=True)
def update(
    alpha: float, beta: float, C: np.ndarray, A: np.ndarray, B: np.ndarray, first: int, stop: int
) -> None:
    """The columns of C from `first` to `stop`."""
    K = len(B)
    width = max(PANEL_BYTES // (32 * max(K, 1)), 4) * 4
    panel, products = np.empty((width, K)), np.empty((3, width))
    for start in range(first, stop, width):
        count = min(width, stop - start)
        for k in range(K):
            for j in range(width):
                panel[j, k] = B[k, start + min(j, count - 1)]
        for i in range(0, len(A), 3):
            for j in range(0, count, 4):
                tile(A, panel, i, j, products)
            for r in range(min(3, len(A) - i)):
                row = C[i + r, start:]
                for j in range(count):
                    row[j] = alpha * products[r, j] + beta * row[j]


@njit(parallel=True)
def kernel(alpha: float, beta: float, C: np.ndarray, A: np.ndarray, B: np.ndarray) -> None:
    N, parts = C.shape[1], config.NUMBA_NUM_THREADS
    for t in prange(parts):
        update(alpha, beta, C, A, B, N * t // parts, N * (t + 1) // parts)
