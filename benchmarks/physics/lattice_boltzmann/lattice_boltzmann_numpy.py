"""The D2Q9 lattice Boltzmann method (Qian, d'Humières and Lallemand): collide, bounce back and stream."""

import numpy as np

VELOCITIES = ((0, 0), (1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1))
WEIGHTS = (4 / 9, 1 / 9, 1 / 9, 1 / 9, 1 / 9, 1 / 36, 1 / 36, 1 / 36, 1 / 36)
OPPOSITE = (0, 3, 4, 1, 2, 7, 8, 5, 6)


def kernel(f: np.ndarray, solid: np.ndarray, omega: float, steps: int) -> None:
    collided = np.empty_like(f)
    for _ in range(steps):
        density = f.sum(axis=0)
        ux = (f[1] + f[5] + f[8] - f[3] - f[6] - f[7]) / density
        uy = (f[2] + f[5] + f[6] - f[4] - f[7] - f[8]) / density
        rest = 1.0 - 1.5 * (ux**2 + uy**2)
        for i, (cx, cy) in enumerate(VELOCITIES):
            cu = cx * ux + cy * uy
            equilibrium = WEIGHTS[i] * density * (rest + 3.0 * cu + 4.5 * cu**2)
            collided[i] = np.where(solid, f[OPPOSITE[i]], f[i] + omega * (equilibrium - f[i]))
        for i, velocity in enumerate(VELOCITIES):
            f[i] = np.roll(collided[i], velocity, axis=(0, 1))
