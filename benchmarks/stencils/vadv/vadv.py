"""A vertical wind of both signs, weak enough that every tridiagonal system is diagonally dominant."""

import numpy as np


def initialize(
    I: int, J: int, K: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, float]:
    rng = np.random.default_rng(42)
    dtr_stage = 0.15
    utens_stage = rng.uniform(-1.0, 1.0, (I, J, K))
    u_stage = rng.uniform(-1.0, 1.0, (I, J, K))
    # Any wind slower than dtr_stage keeps the diagonal dominant.
    wcon = rng.uniform(-0.12, 0.12, (I + 1, J, K))
    u_pos = rng.uniform(-1.0, 1.0, (I, J, K))
    utens = rng.uniform(-1.0, 1.0, (I, J, K))
    return utens_stage, u_stage, wcon, u_pos, utens, dtr_stage
