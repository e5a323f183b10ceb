"""Every sequence starts at a position of its own."""

import numpy as np


def initialize(B: int, T: int, H: int, pairs: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    q, k = (rng.standard_normal((B, T, H, 2 * pairs), dtype=np.float32) for _ in range(2))
    positions = rng.integers(1, 64, (B, 1)) + np.arange(T)
    frequencies = (10000.0 ** (-np.arange(pairs) / pairs)).astype(np.float32)
    return q, k, positions, frequencies
