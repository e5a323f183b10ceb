"""Warm electrons with a wave in their density. Lengths are in cells, and the plasma frequency is 1."""

import numpy as np


def initialize(cells: int, per_cell: int) -> tuple[np.ndarray, np.ndarray, float]:
    rng = np.random.default_rng(42)
    x = rng.uniform(0.0, cells, cells * per_cell)
    x += 0.05 * cells * np.sin(2.0 * np.pi * x / cells)
    v = rng.normal(0.0, 1.0 + 0.02 * cells, x.size)
    dt = 0.1
    return x, v, dt
