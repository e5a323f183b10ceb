"""A byte holds two weights. Each group of a row's weights has its own scale and zero point."""

import numpy as np


def initialize(
    M: int, N: int, groups: int, group_bytes: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    K = 2 * groups * group_bytes
    x = rng.standard_normal((M, K), dtype=np.float32)
    packed = rng.integers(0, 256, (N, K // 2), dtype=np.uint8)
    scales = rng.uniform(0.1, 0.3, (N, groups)).astype(np.float32) * K**-0.5
    zeros = rng.integers(6, 10, (N, groups), dtype=np.uint8)
    return x, packed, scales, zeros
