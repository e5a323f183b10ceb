"""Alternating-direction implicit time stepping with tridiagonal solves. From PolyBench."""

import numpy as np


def kernel(TSTEPS: int, N: int, u: np.ndarray) -> np.ndarray:
    mu = N * N / TSTEPS
    v = np.zeros_like(u)
    P = np.zeros_like(u)
    Q = np.zeros_like(u)
    for _t in range(TSTEPS):
        # One system per column of v.
        off = -mu
        diagonal = 1.0 + mu
        v[0, 1:-1] = 1.0
        v[N - 1, 1:-1] = 1.0
        P[1:-1, 0] = 0.0
        Q[1:-1, 0] = 1.0
        for m in range(1, N - 1):
            P[1:-1, m] = -off / (off * P[1:-1, m - 1] + diagonal)
            Q[1:-1, m] = (
                0.5 * mu * u[m, :-2] + (1.0 - mu) * u[m, 1:-1] + 0.5 * mu * u[m, 2:] - off * Q[1:-1, m - 1]
            ) / (off * P[1:-1, m - 1] + diagonal)
        for m in range(N - 2, 0, -1):
            v[m, 1:-1] = P[1:-1, m] * v[m + 1, 1:-1] + Q[1:-1, m]

        # One system per row of u.
        off = -0.5 * mu
        u[1:-1, 0] = 1.0
        u[1:-1, N - 1] = 1.0
        P[1:-1, 0] = 0.0
        Q[1:-1, 0] = 1.0
        for m in range(1, N - 1):
            P[1:-1, m] = -off / (off * P[1:-1, m - 1] + diagonal)
            Q[1:-1, m] = (
                mu * v[:-2, m] + (1.0 - 2.0 * mu) * v[1:-1, m] + mu * v[2:, m] - off * Q[1:-1, m - 1]
            ) / (off * P[1:-1, m - 1] + diagonal)
        for m in range(N - 2, 0, -1):
            u[1:-1, m] = P[1:-1, m] * u[1:-1, m + 1] + Q[1:-1, m]
    return u
