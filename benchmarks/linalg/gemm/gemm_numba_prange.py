"""The product without BLAS, whose threads would fight Numba's: register tiles over cached panels of B."""

import numpy as np
from numba import config, njit, prange

# A panel of B stays in the second-level cache, and three rows of A in the first.
DEPTH, WIDTH = 400, 96


@njit(fastmath=True)
def tile(X: np.ndarray, Y: np.ndarray, j: int, out: np.ndarray) -> None:
    """The dot products of the three rows of X with four rows of Y: twelve sums in registers for seven loads."""
    s00 = s01 = s02 = s03 = s10 = s11 = s12 = s13 = s20 = s21 = s22 = s23 = 0.0
    for k in range(X.shape[1]):
        a0, a1, a2, b0, b1, b2, b3 = X[0, k], X[1, k], X[2, k], Y[j, k], Y[j + 1, k], Y[j + 2, k], Y[j + 3, k]
        s00, s10, s20 = s00 + a0 * b0, s10 + a1 * b0, s20 + a2 * b0
        s01, s11, s21 = s01 + a0 * b1, s11 + a1 * b1, s21 + a2 * b1
        s02, s12, s22 = s02 + a0 * b2, s12 + a1 * b2, s22 + a2 * b2
        s03, s13, s23 = s03 + a0 * b3, s13 + a1 * b3, s23 + a2 * b3
    out[0, j], out[0, j + 1], out[0, j + 2], out[0, j + 3] = s00, s01, s02, s03
    out[1, j], out[1, j + 1], out[1, j + 2], out[1, j + 3] = s10, s11, s12, s13
    out[2, j], out[2, j + 1], out[2, j + 2], out[2, j + 3] = s20, s21, s22, s23


@njit(fastmath=True)
def update(alpha: float, beta: float, C: np.ndarray, A: np.ndarray, B: np.ndarray) -> None:
    """C = alpha A B + beta C, for a B of at most DEPTH rows."""
    (M, N), depth = C.shape, len(B)
    rows, panel, products = np.zeros((3, depth)), np.zeros((WIDTH, depth)), np.empty((3, WIDTH))
    for start in range(0, N, WIDTH):
        width = min(WIDTH, N - start)
        for k in range(depth):
            source = B[k, start:]
            for j in range(width):
                panel[j, k] = source[j]
        for i in range(0, M, 3):
            height = min(3, M - i)
            for r in range(height):
                source = np.ascontiguousarray(
                    A[i + r]
                )  # no copy: it tells the compiler that the row is dense
                for k in range(depth):
                    rows[r, k] = source[k]
            for j in range(0, width, 4):
                tile(rows, panel, j, products)
            for r in range(height):
                target = C[i + r, start:]
                for j in range(width):
                    target[j] = alpha * products[r, j] + beta * target[j]


@njit(parallel=True)
def kernel(alpha: float, beta: float, C: np.ndarray, A: np.ndarray, B: np.ndarray) -> None:
    M, parts = len(C), config.NUMBA_NUM_THREADS
    for t in prange(parts):
        i, stop = M * t // parts, M * (t + 1) // parts
        for k in range(0, max(len(B), 1), DEPTH):
            update(alpha, beta if k == 0 else 1.0, C[i:stop], A[i:stop, k : k + DEPTH], B[k : k + DEPTH])
