"""Signed weights, scaled by each layer's fan-in: every relu clips, and activations stay near 1."""

import numpy as np


def signed(rng: np.random.Generator, shape: tuple[int, ...], bound: float) -> np.ndarray:
    """Uniform float32 values in [-bound, bound), made without a second array."""
    values = rng.random(shape, dtype=np.float32)
    values -= 0.5
    values *= 2.0 * bound
    return values


def initialize(N: int, H: int, W: int) -> tuple[np.ndarray | int, ...]:
    rng = np.random.default_rng(42)
    C_before_fc1 = 16 * (((H - 4) // 2 - 4) // 2) * (((W - 4) // 2 - 4) // 2)
    input = signed(rng, (N, H, W, 1), 1.0)
    conv1 = signed(rng, (5, 5, 1, 6), (6 / 25) ** 0.5)
    conv1bias = signed(rng, (6,), 0.5)
    conv2 = signed(rng, (5, 5, 6, 16), (6 / 150) ** 0.5)
    conv2bias = signed(rng, (16,), 0.5)
    fc1w = signed(rng, (C_before_fc1, 120), (6 / C_before_fc1) ** 0.5)
    fc1b = signed(rng, (120,), 0.5)
    fc2w = signed(rng, (120, 84), (6 / 120) ** 0.5)
    fc2b = signed(rng, (84,), 0.5)
    fc3w = signed(rng, (84, 10), (6 / 84) ** 0.5)
    fc3b = signed(rng, (10,), 0.5)
    return input, conv1, conv1bias, conv2, conv2bias, fc1w, fc1b, fc2w, fc2b, fc3w, fc3b, C_before_fc1
