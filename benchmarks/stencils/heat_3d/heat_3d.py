"""Inputs for heat_3d."""

import numpy as np


def initialize(N: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    # Noise, because a field that is linear in the indices is a fixed point.
    A = rng.random((N, N, N))
    B = rng.random((N, N, N))
    return A, B
