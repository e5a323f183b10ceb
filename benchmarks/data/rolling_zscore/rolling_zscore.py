"""Noisy waves, each with a level of its own, and long enough for `windows` whole windows."""

import numpy as np


def initialize(series: int, windows: int, width: int) -> np.ndarray:
    rng = np.random.default_rng(42)
    time = np.arange(windows + width - 1)
    x = np.sin(rng.uniform(0.01, 0.1, (series, 1)) * time) + rng.uniform(-1.0, 1.0, (series, 1))
    x += rng.normal(0.0, 0.5, x.shape)
    return x
