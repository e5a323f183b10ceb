"""Every token has a size of its own."""

import numpy as np


def initialize(T: int, D: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    rng = np.random.default_rng(42)
    x = rng.standard_normal((T, D), dtype=np.float32)
    residual = rng.standard_normal((T, D), dtype=np.float32)
    residual *= rng.uniform(0.5, 4.0, (T, 1)).astype(np.float32)
    weight = rng.uniform(0.5, 1.5, D).astype(np.float32)
    eps = 1e-6
    return x, residual, weight, eps
