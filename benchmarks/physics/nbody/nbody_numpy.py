"""Gravitational N-body motion by leapfrog, recording the energies. From Philip Mocz's N-body tutorial."""

import numpy as np


def acceleration(mass: np.ndarray, pos: np.ndarray, G: float, softening: float) -> np.ndarray:
    # Entry [i, j] points from body i to body j.
    dx = pos[:, 0:1].T - pos[:, 0:1]
    dy = pos[:, 1:2].T - pos[:, 1:2]
    dz = pos[:, 2:3].T - pos[:, 2:3]
    weight = dx**2 + dy**2 + dz**2 + softening**2
    apart = weight > 0.0
    weight[apart] = weight[apart] ** -1.5
    return np.hstack((G * (dx * weight) @ mass, G * (dy * weight) @ mass, G * (dz * weight) @ mass))


def energies(mass: np.ndarray, pos: np.ndarray, vel: np.ndarray, G: float) -> tuple[float, float]:
    kinetic = 0.5 * np.sum(mass * vel**2)

    dx = pos[:, 0:1].T - pos[:, 0:1]
    dy = pos[:, 1:2].T - pos[:, 1:2]
    dz = pos[:, 2:3].T - pos[:, 2:3]
    weight = np.sqrt(dx**2 + dy**2 + dz**2)
    apart = weight > 0.0
    weight[apart] = 1.0 / weight[apart]
    potential = -G * np.sum(np.triu(mass * mass.T * weight, 1))
    return kinetic, potential


def kernel(
    mass: np.ndarray, pos: np.ndarray, vel: np.ndarray, N: int, Nt: int, dt: float, G: float, softening: float
) -> tuple[np.ndarray, np.ndarray]:
    vel -= np.sum(mass * vel, axis=0) / np.sum(mass)

    KE = np.empty(Nt + 1, dtype=pos.dtype)
    PE = np.empty(Nt + 1, dtype=pos.dtype)
    KE[0], PE[0] = energies(mass, pos, vel, G)

    acc = acceleration(mass, pos, G, softening)
    for n in range(1, Nt + 1):
        vel += acc * dt / 2.0
        pos += vel * dt
        acc = acceleration(mass, pos, G, softening)
        vel += acc * dt / 2.0
        KE[n], PE[n] = energies(mass, pos, vel, G)
    return KE, PE
