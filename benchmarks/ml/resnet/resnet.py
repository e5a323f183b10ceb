"""Signed inputs and weights, so that subtracting the batch's mean does not cancel the leading digits."""

import numpy as np


def signed(rng: np.random.Generator, shape: tuple[int, ...], bound: float) -> np.ndarray:
    """Uniform float32 values in [-bound, bound), made without a second array."""
    values = rng.random(shape, dtype=np.float32)
    values -= 0.5
    values *= 2.0 * bound
    return values


def initialize(
    N: int, W: int, H: int, C1: int, C2: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    input = signed(rng, (N, H, W, C1), 1.0)
    conv1 = signed(rng, (1, 1, C1, C2), (6 / C1) ** 0.5)
    conv2 = signed(rng, (3, 3, C2, C2), (6 / (9 * C2)) ** 0.5)
    conv3 = signed(rng, (1, 1, C2, C1), (6 / C2) ** 0.5)
    return input, conv1, conv2, conv3
