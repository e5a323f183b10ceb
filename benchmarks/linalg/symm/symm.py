"""Inputs for symm."""

import numpy as np


def initialize(M: int, N: int) -> tuple[float, float, np.ndarray, np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    alpha, beta = 1.5, 1.2
    C = rng.uniform(-1.0, 1.0, (M, N))
    # Not symmetric, which exposes a port that reads the upper triangle.
    A = rng.uniform(-1.0, 1.0, (M, M))
    B = rng.uniform(-1.0, 1.0, (M, N))
    return alpha, beta, C, A, B
