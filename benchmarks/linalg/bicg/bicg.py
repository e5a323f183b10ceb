"""Inputs for bicg."""

import numpy as np


def initialize(M: int, N: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    A = rng.uniform(-1.0, 1.0, (N, M))
    p = rng.uniform(-1.0, 1.0, M)
    r = rng.uniform(-1.0, 1.0, N)
    return A, p, r
