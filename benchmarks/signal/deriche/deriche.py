"""Inputs for deriche."""

import numpy as np


def initialize(W: int, H: int) -> tuple[float, np.ndarray]:
    rng = np.random.default_rng(42)
    alpha = 0.25
    imgIn = rng.random((W, H))
    return alpha, imgIn
