"""Inputs for jacobi_2d."""

import numpy as np


def initialize(N: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    A = rng.random((N, N))
    B = rng.random((N, N))
    return A, B
