"""A is negative, so every state decays: some within a step or two, and some over tens of steps."""

import numpy as np


def initialize(
    B: int, T: int, D: int, N: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    x = rng.standard_normal((B, T, D), dtype=np.float32)
    delta = rng.standard_normal((B, T, D), dtype=np.float32) - 2.0
    A = -rng.uniform(0.2, 4.0, (D, N)).astype(np.float32)
    b, c = (rng.standard_normal((B, T, N), dtype=np.float32) for _ in range(2))
    skip = rng.uniform(0.5, 1.5, D).astype(np.float32)
    return x, delta, A, b, c, skip
