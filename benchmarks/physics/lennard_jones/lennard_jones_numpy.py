"""Velocity Verlet for Lennard-Jones atoms of unit mass, over a list that names each near pair once."""

import numpy as np


def repulsion(r: np.ndarray | float) -> np.ndarray | float:
    inverse_6 = 1.0 / (r * r) ** 3
    return 24.0 * inverse_6 * (2.0 * inverse_6 - 1.0) / r


def forces(positions: np.ndarray, first: np.ndarray, second: np.ndarray, cutoff: float) -> np.ndarray:
    N = len(positions)
    separation = positions[first] - positions[second]
    r = np.sqrt(np.einsum("pk,pk->p", separation, separation))
    strength = np.where(r < cutoff, (repulsion(r) - repulsion(cutoff)) / r, 0.0)
    total = np.empty_like(positions)
    for axis in range(3):
        push = strength * separation[:, axis]
        total[:, axis] = np.bincount(first, push, minlength=N) - np.bincount(second, push, minlength=N)
    return total


def kernel(
    positions: np.ndarray,
    velocities: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    cutoff: float,
    dt: float,
    steps: int,
) -> None:
    force = forces(positions, first, second, cutoff)
    for _ in range(steps):
        velocities += 0.5 * dt * force
        positions += dt * velocities
        force = forces(positions, first, second, cutoff)
        velocities += 0.5 * dt * force
