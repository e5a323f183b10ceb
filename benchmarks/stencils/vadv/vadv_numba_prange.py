"""The coefficients vectorise along each column; the elimination runs across columns, whose divisions overlap."""

import numpy as np
from numba import njit, prange


@njit(fastmath=True, error_model="numpy")
def solve_slab(
    stage: np.ndarray,
    u: np.ndarray,
    wind: np.ndarray,
    next_wind: np.ndarray,
    u_pos: np.ndarray,
    utens: np.ndarray,
    dtr: float,
) -> None:
    J, K = stage.shape
    # The coefficient c of level k is C[j, k + 1], and a is -C[j, k]. There is no wind at either end.
    C, jump = np.empty((J, K + 1)), np.zeros(K + 1)
    for j in range(J):
        C[j, 0] = C[j, K] = 0.0
        for k in range(K - 1):
            c = C[j, k + 1] = 0.125 * (wind[j, k + 1] + next_wind[j, k + 1])
            jump[k + 1] = c * (u[j, k + 1] - u[j, k])
        for k in range(K):
            stage[j, k] += dtr * u_pos[j, k] + utens[j, k] - jump[k] - jump[k + 1]
    upper, X = np.zeros((K + 1, J)), np.zeros((K + 2, J))
    for k in range(K):
        for j in range(J):
            a, c = -C[j, k], C[j, k + 1]
            inverse_pivot = 1.0 / (dtr - a - c - a * upper[k, j])
            upper[k + 1, j] = c * inverse_pivot
            X[k + 1, j] = (stage[j, k] - a * X[k, j]) * inverse_pivot
    for k in range(K - 1, 0, -1):
        for j in range(J):
            X[k, j] -= upper[k, j] * X[k + 1, j]
    for j in range(J):
        for k in range(K):
            stage[j, k] = dtr * (X[k + 1, j] - u_pos[j, k])


@njit(parallel=True)
def kernel(
    utens_stage: np.ndarray,
    u_stage: np.ndarray,
    wcon: np.ndarray,
    u_pos: np.ndarray,
    utens: np.ndarray,
    dtr_stage: float,
) -> None:
    for i in prange(utens_stage.shape[0]):
        solve_slab(utens_stage[i], u_stage[i], wcon[i], wcon[i + 1], u_pos[i], utens[i], dtr_stage)
