"""A noisy slope in which about one pixel in ten is far too bright."""

import numpy as np


def initialize(H: int, W: int) -> np.ndarray:
    rng = np.random.default_rng(42)
    image = np.linspace(0.0, 0.5, W) + rng.uniform(0.0, 0.3, (H, W))
    image += rng.random((H, W)) < 0.1
    return image
