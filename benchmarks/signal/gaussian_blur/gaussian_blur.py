"""Noise, with the channels last, and a deviation of a third of the radius."""

import numpy as np


def initialize(H: int, W: int, C: int, radius: int) -> tuple[np.ndarray, float]:
    image = np.random.default_rng(42).random((H, W, C))
    sigma = radius / 3.0
    return image, sigma
