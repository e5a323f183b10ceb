"""Signed entries, so that the sum over the diagonal does not dwarf the matrix it is added to."""

import numpy as np


def initialize(N: int) -> np.ndarray:
    a = np.random.default_rng(42).random((N, N))
    a *= 2.0
    a -= 1.0
    return a
