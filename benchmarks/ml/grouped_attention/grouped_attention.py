"""Each of the KV_heads heads of keys and values serves `group` heads of queries."""

import numpy as np


def initialize(
    B: int, KV_heads: int, group: int, TQ: int, TK: int, D: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    q = rng.standard_normal((B, TQ, KV_heads * group, D), dtype=np.float32)
    k = rng.standard_normal((B, TK, KV_heads, D), dtype=np.float32)
    v = rng.standard_normal((B, TK, KV_heads, D), dtype=np.float32)
    return q, k, v
