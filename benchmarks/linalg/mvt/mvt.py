"""Inputs for mvt."""

import numpy as np


def initialize(N: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    x1 = rng.uniform(-1.0, 1.0, N)
    x2 = rng.uniform(-1.0, 1.0, N)
    y_1 = rng.uniform(-1.0, 1.0, N)
    y_2 = rng.uniform(-1.0, 1.0, N)
    A = rng.uniform(-1.0, 1.0, (N, N))
    return x1, x2, y_1, y_2, A
