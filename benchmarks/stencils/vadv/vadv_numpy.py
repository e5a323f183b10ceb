"""Implicit vertical advection, one tridiagonal solve per column. From the COSMO model through gt4py."""

import numpy as np


def kernel(
    utens_stage: np.ndarray,
    u_stage: np.ndarray,
    wcon: np.ndarray,
    u_pos: np.ndarray,
    utens: np.ndarray,
    dtr_stage: float,
) -> None:
    I, J, K = utens_stage.shape
    # Row k of a column's system is a X[k-1] + b X[k] + c X[k+1] = d. Elimination leaves X[k] + C X[k+1] = D.
    C = np.empty((I, J, K), dtype=u_stage.dtype)
    D = np.empty((I, J, K), dtype=u_stage.dtype)

    # The first level has none below it.
    wind_above = 0.25 * (wcon[:-1, :, 1] + wcon[1:, :, 1])
    c = 0.5 * wind_above
    b = dtr_stage - c
    d = (
        dtr_stage * u_pos[:, :, 0]
        + utens[:, :, 0]
        + utens_stage[:, :, 0]
        - c * (u_stage[:, :, 1] - u_stage[:, :, 0])
    )
    inverse_pivot = 1.0 / b
    C[:, :, 0] = c * inverse_pivot
    D[:, :, 0] = d * inverse_pivot

    for k in range(1, K - 1):
        wind_below = 0.25 * (wcon[:-1, :, k] + wcon[1:, :, k])
        wind_above = 0.25 * (wcon[:-1, :, k + 1] + wcon[1:, :, k + 1])
        a = -0.5 * wind_below
        c = 0.5 * wind_above
        b = dtr_stage - a - c
        d = (
            dtr_stage * u_pos[:, :, k]
            + utens[:, :, k]
            + utens_stage[:, :, k]
            - a * (u_stage[:, :, k - 1] - u_stage[:, :, k])
            - c * (u_stage[:, :, k + 1] - u_stage[:, :, k])
        )
        inverse_pivot = 1.0 / (b - a * C[:, :, k - 1])
        C[:, :, k] = c * inverse_pivot
        D[:, :, k] = (d - a * D[:, :, k - 1]) * inverse_pivot

    # The last level has none above it.
    wind_below = 0.25 * (wcon[:-1, :, K - 1] + wcon[1:, :, K - 1])
    a = -0.5 * wind_below
    b = dtr_stage - a
    d = (
        dtr_stage * u_pos[:, :, K - 1]
        + utens[:, :, K - 1]
        + utens_stage[:, :, K - 1]
        - a * (u_stage[:, :, K - 2] - u_stage[:, :, K - 1])
    )
    inverse_pivot = 1.0 / (b - a * C[:, :, K - 2])
    D[:, :, K - 1] = (d - a * D[:, :, K - 2]) * inverse_pivot

    X = D[:, :, K - 1].copy()
    utens_stage[:, :, K - 1] = dtr_stage * (X - u_pos[:, :, K - 1])
    for k in range(K - 2, -1, -1):
        X = D[:, :, k] - C[:, :, k] * X
        utens_stage[:, :, k] = dtr_stage * (X - u_pos[:, :, k])
