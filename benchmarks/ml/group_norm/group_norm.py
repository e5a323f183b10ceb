"""Images with channels before pixels. Every channel has a mean of its own."""

import numpy as np


def initialize(
    N: int, groups: int, group_size: int, H: int, W: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    rng = np.random.default_rng(42)
    C = groups * group_size
    x = rng.standard_normal((N, C, H, W), dtype=np.float32)
    x += rng.uniform(-2.0, 2.0, (N, C, 1, 1)).astype(np.float32)
    gamma = rng.uniform(0.5, 1.5, C).astype(np.float32)
    beta = rng.uniform(-1.0, 1.0, C).astype(np.float32)
    eps = 1e-5
    return x, gamma, beta, eps
