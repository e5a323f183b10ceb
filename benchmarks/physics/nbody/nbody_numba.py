"""Coordinates are stored by axis, so one vector loop over the pairs gives both the forces and the energy."""

import numpy as np
from numba import njit


@njit(fastmath=True, error_model="numpy")
def interact(m: np.ndarray, x: np.ndarray, acc: np.ndarray, G: float, softening: float) -> float:
    """Set the accelerations and return the potential energy."""
    potential = 0.0
    for i in range(m.size):
        ax = ay = az = depth = 0.0
        for j in range(m.size):
            dx, dy, dz = x[0, j] - x[0, i], x[1, j] - x[1, i], x[2, j] - x[2, i]
            square = dx * dx + dy * dy + dz * dz
            soft = square + softening * softening
            pull = m[j] / (soft * np.sqrt(soft)) if soft > 0.0 else 0.0
            ax, ay, az = ax + pull * dx, ay + pull * dy, az + pull * dz
            depth += m[j] / np.sqrt(square) if square > 0.0 else 0.0
        acc[0, i], acc[1, i], acc[2, i] = G * ax, G * ay, G * az
        potential -= 0.5 * G * m[i] * depth
    return potential


@njit(fastmath=True)
def add_scaled(target: np.ndarray, source: np.ndarray, scale: float) -> None:
    for axis in range(3):
        for i in range(target.shape[1]):
            target[axis, i] += scale * source[axis, i]


@njit(fastmath=True)
def kinetic_energy(m: np.ndarray, v: np.ndarray) -> float:
    total = 0.0
    for i in range(m.size):
        total += m[i] * (v[0, i] ** 2 + v[1, i] ** 2 + v[2, i] ** 2)
    return 0.5 * total


@njit(error_model="numpy")
def kernel(
    mass: np.ndarray, pos: np.ndarray, vel: np.ndarray, N: int, Nt: int, dt: float, G: float, softening: float
) -> tuple[np.ndarray, np.ndarray]:
    m, x, v, acc = mass.ravel(), pos.T.copy(), vel.T.copy(), np.empty((3, N))
    for axis in range(3):
        momentum = 0.0
        for i in range(N):
            momentum += m[i] * v[axis, i]
        drift = momentum / m.sum()
        for i in range(N):
            v[axis, i] -= drift
    KE, PE = np.empty(Nt + 1), np.empty(Nt + 1)
    KE[0], PE[0] = kinetic_energy(m, v), interact(m, x, acc, G, softening)
    for n in range(1, Nt + 1):
        add_scaled(v, acc, dt / 2.0)
        add_scaled(x, v, dt)
        PE[n] = interact(m, x, acc, G, softening)
        add_scaled(v, acc, dt / 2.0)
        KE[n] = kinetic_energy(m, v)
    for i in range(N):
        for axis in range(3):
            pos[i, axis], vel[i, axis] = x[axis, i], v[axis, i]
    return KE, PE
