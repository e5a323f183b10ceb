"""Inputs for trisolv."""

import numpy as np


def initialize(N: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    # The upper triangle and x hold noise, which exposes a port that reads them.
    L = rng.uniform(-1.0, 1.0, (N, N))
    x = rng.uniform(-1.0, 1.0, N)
    b = rng.uniform(-1.0, 1.0, N)
    # A dominant diagonal keeps the system well conditioned.
    L[np.diag_indices(N)] += N
    return L, x, b
