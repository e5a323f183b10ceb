"""Inputs for adi."""

import numpy as np


def initialize(N: int) -> np.ndarray:
    rng = np.random.default_rng(42)
    u = rng.uniform(0.0, 2.0, (N, N))
    return u
