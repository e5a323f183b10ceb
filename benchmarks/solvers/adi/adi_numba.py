"""All systems share one matrix, so its pivots are scalars; a transpose lets both sweeps run along rows."""

import numpy as np
from numba import njit


@njit(fastmath=True, error_model="numpy")
def sweep(source: np.ndarray, x: np.ndarray, side: float, off: float, diagonal: float) -> None:
    """Solve one tridiagonal system for each inner column of x, whose first and last rows are 1."""
    N = x.shape[0]
    P = np.zeros(N)
    centre = 1.0 - 2.0 * side
    for m in range(N - 2):
        inverse = 1.0 / (off * P[m] + diagonal)
        P[m + 1] = -off * inverse
        row, before, Q = source[m + 1], x[m], x[m + 1]
        for i in range(N - 2):
            Q[i + 1] = (side * (row[i] + row[i + 2]) + centre * row[i + 1] - off * before[i + 1]) * inverse
    for m in range(N - 2, 0, -1):
        factor, row, after = P[m], x[m], x[m + 1]
        for i in range(N - 2):
            row[i + 1] += factor * after[i + 1]


@njit
def transpose_inner_columns(source: np.ndarray, target: np.ndarray) -> None:
    N = source.shape[0]
    for i in range(N - 2):
        for m in range(N):
            target[i + 1, m] = source[m, i + 1]


@njit
def kernel(TSTEPS: int, N: int, u: np.ndarray) -> np.ndarray:
    mu = N * N / TSTEPS
    solution, v_transposed = np.ones((N, N)), np.empty((N, N))
    for _t in range(TSTEPS):
        sweep(u, solution, 0.5 * mu, -mu, 1.0 + mu)
        transpose_inner_columns(solution, v_transposed)
        sweep(v_transposed, solution, mu, -0.5 * mu, 1.0 + mu)
        transpose_inner_columns(solution, u)
    return u
