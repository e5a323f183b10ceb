"""Unsigned activations with a scale and a zero point per row; signed weights with a scale per output."""

import numpy as np


def initialize(
    M: int, K: int, N: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    x = rng.integers(0, 256, (M, K), dtype=np.uint8)
    x_zero = rng.integers(96, 160, M, dtype=np.uint8)
    x_scale = rng.uniform(0.01, 0.02, M).astype(np.float32)
    w = rng.integers(-127, 128, (N, K), dtype=np.int8)
    w_scale = rng.uniform(0.01, 0.02, N).astype(np.float32) * K**-0.5
    bias = rng.uniform(-1.0, 1.0, N).astype(np.float32)
    return x, x_zero, x_scale, w, w_scale, bias
