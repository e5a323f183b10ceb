"""The C library's sine does not vectorise, so a polynomial of the same precision takes its place."""

import math

import numpy as np
from numba import njit, prange

BLOCK = 512
# Pi in three parts. The first two are short, so that their multiples are exact for angles below LIMIT.
PI_HIGH, PI_MIDDLE, PI_LOW = 3.1415926218032837, 3.1786509424591713e-08, 1.2246467991473532e-16
LIMIT = 1e6
TAYLOR = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(10, -1, -1))


@njit(fastmath={"contract"})
def sine(x: float, shift: float) -> float:
    """sin(x + shift * pi)."""
    turns = np.rint(x * (1.0 / np.pi) + shift)
    k = turns - shift
    r = x - k * PI_HIGH - k * PI_MIDDLE - k * PI_LOW
    series = 0.0
    for coefficient in TAYLOR:
        series = series * (r * r) + coefficient
    return r * series if np.rint(0.5 * turns) == 0.5 * turns else -r * series


@njit
def distances(
    theta_1: np.ndarray, phi_1: np.ndarray, theta_2: np.ndarray, phi_2: np.ndarray, out: np.ndarray
) -> None:
    for i in range(out.size):
        across, along = sine((theta_2[i] - theta_1[i]) / 2, 0.0), sine((phi_2[i] - phi_1[i]) / 2, 0.0)
        out[i] = np.sqrt(across**2 + sine(theta_1[i], 0.5) * sine(theta_2[i], 0.5) * along**2)
    for i in range(out.size):
        if abs(theta_1[i]) + abs(theta_2[i]) + abs(phi_2[i] - phi_1[i]) > LIMIT:
            across, along = np.sin((theta_2[i] - theta_1[i]) / 2), np.sin((phi_2[i] - phi_1[i]) / 2)
            out[i] = np.sqrt(across**2 + np.cos(theta_1[i]) * np.cos(theta_2[i]) * along**2)
        out[i] = 2.0 * np.arcsin(out[i])


@njit(parallel=True)
def kernel(theta_1: np.ndarray, phi_1: np.ndarray, theta_2: np.ndarray, phi_2: np.ndarray) -> np.ndarray:
    out = np.empty(theta_1.size)
    for block in prange((out.size + BLOCK - 1) // BLOCK):
        i, j = block * BLOCK, (block + 1) * BLOCK
        distances(theta_1[i:j], phi_1[i:j], theta_2[i:j], phi_2[i:j], out[i:j])
    return out
