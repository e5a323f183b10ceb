"""Scores in [-2, 2): the weights within a row differ widely, yet none is negligible."""

import numpy as np


def initialize(N: int, H: int, SM: int) -> np.ndarray:
    x = np.random.default_rng(42).random((N, H, SM, SM), dtype=np.float32)
    x *= 4.0
    x -= 2.0
    return x
