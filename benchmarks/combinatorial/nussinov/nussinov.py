"""Inputs for nussinov."""

import numpy as np


def initialize(N: int) -> np.ndarray:
    rng = np.random.default_rng(42)
    seq = rng.integers(0, 4, N, dtype=np.int32)
    return seq
