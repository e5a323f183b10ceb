"""A hump on a rough current in a periodic basin. The fastest wave crosses under half a cell in a step."""

import numpy as np


def initialize(NX: int, NY: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    rng = np.random.default_rng(42)
    x, y = np.arange(NX)[:, None] / NX, np.arange(NY) / NY
    h = 1.0 + 0.4 * np.exp(-40.0 * ((x - 0.4) ** 2 + (y - 0.6) ** 2)) + rng.uniform(-0.1, 0.1, (NX, NY))
    hu = h * rng.uniform(0.1, 0.5, (NX, NY))
    hv = h * rng.uniform(-0.4, 0.0, (NX, NY))
    dt_over_dx = 0.1
    return h, hu, hv, dt_over_dx
