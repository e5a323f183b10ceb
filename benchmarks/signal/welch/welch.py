"""On each channel a tone and an offset, in noise strong enough that no frequency is empty."""

import numpy as np


def initialize(channels: int, segments: int, hop: int) -> tuple[np.ndarray, float]:
    rng = np.random.default_rng(42)
    time = np.arange((segments + 1) * hop)
    x = np.sin(rng.uniform(0.3, 2.8, (channels, 1)) * time) + rng.uniform(-1.0, 1.0, (channels, 1))
    x += rng.standard_normal(x.shape)
    sample_rate = 250.0
    return x, sample_rate
