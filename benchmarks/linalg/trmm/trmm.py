"""Inputs for trmm."""

import numpy as np


def initialize(M: int, N: int) -> tuple[float, np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    alpha = 1.5
    # The diagonal and upper triangle hold noise, which exposes a port that reads them.
    A = rng.uniform(-1.0, 1.0, (M, M))
    B = rng.uniform(-1.0, 1.0, (M, N))
    return alpha, A, B
