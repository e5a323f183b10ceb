"""Every token has a mean and a spread of its own."""

import numpy as np


def initialize(B: int, T: int, D: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    rng = np.random.default_rng(42)
    x = rng.standard_normal((B, T, D), dtype=np.float32)
    x *= rng.uniform(0.5, 2.0, (B, T, 1)).astype(np.float32)
    x += rng.uniform(-1.0, 1.0, (B, T, 1)).astype(np.float32)
    gamma = rng.uniform(0.5, 1.5, D).astype(np.float32)
    beta = rng.uniform(-1.0, 1.0, D).astype(np.float32)
    eps = 1e-5
    return x, gamma, beta, eps
