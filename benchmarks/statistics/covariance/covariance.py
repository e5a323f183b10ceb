"""Inputs for covariance."""

import numpy as np


def initialize(M: int, N: int) -> tuple[float, np.ndarray]:
    rng = np.random.default_rng(42)
    float_n = float(N)
    data = rng.standard_normal((N, M))
    # A shared factor correlates the variables; each then gets its own spread and mean.
    data += rng.standard_normal((N, 1))
    data *= rng.uniform(0.5, 2.0, M)
    data += rng.uniform(-1.0, 1.0, M)
    return float_n, data
