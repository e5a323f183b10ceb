"""Inputs for gesummv."""

import numpy as np


def initialize(N: int) -> tuple[float, float, np.ndarray, np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    alpha, beta = 1.5, 1.2
    A = rng.uniform(-1.0, 1.0, (N, N))
    B = rng.uniform(-1.0, 1.0, (N, N))
    x = rng.uniform(-1.0, 1.0, N)
    return alpha, beta, A, B, x
