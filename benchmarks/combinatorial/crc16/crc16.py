"""Inputs for crc16."""

import numpy as np


def initialize(N: int) -> np.ndarray:
    return np.random.default_rng(42).integers(0, 256, N, dtype=np.uint8)
