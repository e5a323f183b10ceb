"""The caches hold noise past each sequence's end, so a port that reads too far is wrong."""

import numpy as np


def initialize(
    B: int, H: int, T: int, D: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    q, k, v = (rng.standard_normal((B, H, D), dtype=np.float32) for _ in range(3))
    k_cache, v_cache = (rng.random((B, H, T, D), dtype=np.float32) for _ in range(2))
    for cache in (k_cache, v_cache):
        cache *= 4.0
        cache -= 2.0
    lengths = rng.integers(T // 2, T, B)
    return q, k, v, k_cache, v_cache, lengths
