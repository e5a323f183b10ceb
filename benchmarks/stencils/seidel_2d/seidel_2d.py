"""Inputs for seidel_2d."""

import numpy as np


def initialize(N: int) -> np.ndarray:
    rng = np.random.default_rng(42)
    # Noise, because a field that is bilinear in the indices is a fixed point.
    A = rng.random((N, N))
    return A
