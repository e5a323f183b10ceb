"""Signed weights, scaled by each layer's fan-in: every relu clips, and the softmax does not saturate."""

import numpy as np


def signed(rng: np.random.Generator, shape: tuple[int, ...], bound: float) -> np.ndarray:
    """Uniform float32 values in [-bound, bound), made without a second array."""
    values = rng.random(shape, dtype=np.float32)
    values -= 0.5
    values *= 2.0 * bound
    return values


def initialize(C_in: int, N: int, S0: int, S1: int, S2: int) -> tuple[np.ndarray, ...]:
    rng = np.random.default_rng(42)
    input = signed(rng, (N, C_in), 1.0)
    w1 = signed(rng, (C_in, S0), (6 / C_in) ** 0.5)
    b1 = signed(rng, (S0,), 0.5)
    w2 = signed(rng, (S0, S1), (6 / S0) ** 0.5)
    b2 = signed(rng, (S1,), 0.5)
    w3 = signed(rng, (S1, S2), (6 / S1) ** 0.5)
    b3 = signed(rng, (S2,), 0.5)
    return input, w1, b1, w2, b2, w3, b3
