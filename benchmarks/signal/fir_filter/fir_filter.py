"""Noise, and a decaying response like a room's, which is not symmetric: a port must flip it."""

import numpy as np


def initialize(channels: int, N: int, K: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    x = rng.uniform(-1.0, 1.0, (channels, N))
    taps = rng.standard_normal(K) * np.exp(-2.0 * np.arange(K) / K)
    return x, taps
