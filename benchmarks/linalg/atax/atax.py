"""Inputs for atax."""

import numpy as np


def initialize(M: int, N: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    A = rng.uniform(-1.0, 1.0, (M, N))
    x = rng.uniform(-1.0, 1.0, N)
    return A, x
