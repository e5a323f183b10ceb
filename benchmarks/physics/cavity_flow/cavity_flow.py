"""A stirred fluid. From rest, most of the cavity would hardly move within the steps of a preset."""

import numpy as np


def initialize(ny: int, nx: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, float, float, float]:
    rng = np.random.default_rng(42)
    u = rng.uniform(-0.2, 0.2, (ny, nx))
    v = rng.uniform(-0.2, 0.2, (ny, nx))
    p = rng.uniform(-1.0, 1.0, (ny, nx))
    dx = 2.0 / (nx - 1)
    dy = 2.0 / (ny - 1)
    dt = 0.1 / ((nx - 1) * (ny - 1))
    return u, v, p, dx, dy, dt
