"""Queries and keys of unit variance, so that the scaled scores have it too."""

import numpy as np


def initialize(B: int, H: int, T: int, D: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    q, k, v = (rng.standard_normal((B, H, T, D), dtype=np.float32) for _ in range(3))
    return q, k, v
