"""A noisy image of bright and dark tiles."""

import numpy as np


def initialize(H: int, W: int) -> np.ndarray:
    tiles = (np.arange(H)[:, None] // 5 + np.arange(W) // 7) % 2
    image = 0.6 * tiles + np.random.default_rng(42).uniform(0.0, 0.4, (H, W))
    return image
