"""A disturbed flow along x, through a periodic box in which about one cell in ten is solid."""

import numpy as np


def initialize(NX: int, NY: int) -> tuple[np.ndarray, np.ndarray, float]:
    rng = np.random.default_rng(42)
    weights = np.array([16, 4, 4, 4, 4, 1, 1, 1, 1]) / 36
    drift = 1.0 + 0.15 * np.array([0, 1, 0, -1, 0, 1, -1, -1, 1])
    f = (weights * drift)[:, None, None] * rng.uniform(0.9, 1.1, (9, NX, NY))
    solid = rng.random((NX, NY)) < 0.1
    omega = 1.2
    return f, solid, omega
