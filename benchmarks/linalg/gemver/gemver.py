"""Inputs for gemver."""

import numpy as np


def initialize(
    N: int,
) -> tuple[
    float,
    float,
    np.ndarray,
    np.ndarray,
    np.ndarray,
    np.ndarray,
    np.ndarray,
    np.ndarray,
    np.ndarray,
    np.ndarray,
    np.ndarray,
]:
    rng = np.random.default_rng(42)
    alpha, beta = 1.5, 1.2
    A = rng.uniform(-1.0, 1.0, (N, N))
    u1 = rng.uniform(-1.0, 1.0, N)
    v1 = rng.uniform(-1.0, 1.0, N)
    u2 = rng.uniform(-1.0, 1.0, N)
    v2 = rng.uniform(-1.0, 1.0, N)
    # Non-zero, to expose a port that assigns to w or x where it must add.
    w = rng.uniform(-1.0, 1.0, N)
    x = rng.uniform(-1.0, 1.0, N)
    y = rng.uniform(-1.0, 1.0, N)
    z = rng.uniform(-1.0, 1.0, N)
    return alpha, beta, A, u1, v1, u2, v2, w, x, y, z
