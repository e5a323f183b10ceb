"""Multigrid (Fedorenko; Brandt) for -Δu = f, with damped Jacobi, full weighting and bilinear interpolation."""

import numpy as np


def residual(u: np.ndarray, f: np.ndarray, h: float) -> np.ndarray:
    r = np.zeros_like(u)
    around = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]
    r[1:-1, 1:-1] = f[1:-1, 1:-1] + (around - 4.0 * u[1:-1, 1:-1]) / h**2
    return r


def smooth(u: np.ndarray, f: np.ndarray, h: float) -> None:
    for _ in range(2):
        u += 0.2 * h**2 * residual(u, f, h)


def restrict(fine: np.ndarray) -> np.ndarray:
    rows = 0.25 * (fine[1:-2:2] + fine[3::2]) + 0.5 * fine[2:-1:2]
    return np.pad(0.25 * (rows[:, 1:-2:2] + rows[:, 3::2]) + 0.5 * rows[:, 2:-1:2], 1)


def interpolate(coarse: np.ndarray) -> np.ndarray:
    fine = np.empty((2 * coarse.shape[0] - 1, 2 * coarse.shape[1] - 1), dtype=coarse.dtype)
    fine[::2, ::2] = coarse
    fine[1::2, ::2] = 0.5 * (coarse[:-1] + coarse[1:])
    fine[:, 1::2] = 0.5 * (fine[:, :-1:2] + fine[:, 2::2])
    return fine


def v_cycle(u: np.ndarray, f: np.ndarray, h: float) -> None:
    smooth(u, f, h)
    nx, ny = u.shape
    if nx % 2 == 1 and ny % 2 == 1 and min(nx, ny) > 3:
        coarse_f = restrict(residual(u, f, h))
        correction = np.zeros_like(coarse_f)
        v_cycle(correction, coarse_f, 2.0 * h)
        u += interpolate(correction)
    smooth(u, f, h)


def kernel(u: np.ndarray, f: np.ndarray, h: float, cycles: int) -> None:
    for _ in range(cycles):
        v_cycle(u, f, h)
