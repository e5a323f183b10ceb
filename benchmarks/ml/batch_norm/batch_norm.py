"""Images with channels before pixels. Every channel has a mean and a spread of its own."""

import numpy as np


def initialize(
    N: int, C: int, H: int, W: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, float, float]:
    rng = np.random.default_rng(42)
    x = rng.standard_normal((N, C, H, W), dtype=np.float32)
    x *= rng.uniform(0.5, 2.0, (C, 1, 1)).astype(np.float32)
    x += rng.uniform(-1.0, 1.0, (C, 1, 1)).astype(np.float32)
    gamma, running_var = (rng.uniform(0.5, 1.5, C).astype(np.float32) for _ in range(2))
    beta, running_mean = (rng.uniform(-1.0, 1.0, C).astype(np.float32) for _ in range(2))
    momentum, eps = 0.1, 1e-5
    return x, gamma, beta, running_mean, running_var, momentum, eps
