"""Inputs for jacobi_1d."""

import numpy as np


def initialize(N: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    A = rng.random(N)
    B = rng.random(N)
    return A, B
