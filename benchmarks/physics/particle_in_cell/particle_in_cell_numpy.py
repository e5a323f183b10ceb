"""Particle-in-cell (Buneman; Dawson) for electrons among fixed ions. It returns the last electric field."""

import numpy as np


def kernel(x: np.ndarray, v: np.ndarray, cells: int, dt: float, steps: int) -> np.ndarray:
    for _ in range(steps):
        below = np.floor(x)
        fraction = x - below
        left = below.astype(np.int64) % cells
        right = (left + 1) % cells
        electrons = np.bincount(left, 1.0 - fraction, cells) + np.bincount(right, fraction, cells)
        charge = 1.0 - electrons * (cells / len(x))

        # Gauss's law gives the field between the nodes, and a node takes the mean of its two sides.
        between = np.cumsum(charge) - 0.5 * charge
        field = (between - between.mean()).astype(x.dtype)

        v -= dt * ((1.0 - fraction) * field[left] + fraction * field[right])
        x += dt * v
    return field
