"""Inputs for gramschmidt."""

import numpy as np


def initialize(M: int, N: int) -> np.ndarray:
    rng = np.random.default_rng(42)
    A = rng.uniform(-1.0, 1.0, (M, N))
    return A
