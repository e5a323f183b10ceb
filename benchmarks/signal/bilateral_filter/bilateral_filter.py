"""Noisy tiles, whose edges are several times as high as the differences that the filter smooths."""

import numpy as np


def initialize(H: int, W: int, radius: int) -> tuple[np.ndarray, float, float]:
    tiles = (np.arange(H)[:, None] // 9 + np.arange(W) // 6) % 2
    image = 0.7 * tiles + np.random.default_rng(42).uniform(0.0, 0.3, (H, W))
    sigma_space, sigma_value = radius / 2.0, 0.2
    return image, sigma_space, sigma_value
