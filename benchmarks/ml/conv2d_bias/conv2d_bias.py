"""Signed inputs, with weights scaled so that the convolution and the bias are of the same size."""

import numpy as np


def signed(rng: np.random.Generator, shape: tuple[int, ...], bound: float) -> np.ndarray:
    """Uniform float32 values in [-bound, bound), made without a second array."""
    values = rng.random(shape, dtype=np.float32)
    values -= 0.5
    values *= 2.0 * bound
    return values


def initialize(
    N: int, C_in: int, C_out: int, K: int, H: int, W: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    input = signed(rng, (N, H, W, C_in), 1.0)
    weights = signed(rng, (K, K, C_in, C_out), (6 / (K * K * C_in)) ** 0.5)
    bias = signed(rng, (C_out,), 1.0)
    return input, weights, bias
