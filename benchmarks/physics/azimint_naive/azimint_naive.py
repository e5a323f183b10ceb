"""Intensities that rise with the radius, so that the bins have different means."""

import numpy as np


def initialize(N: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    radius = rng.uniform(0.0, 2.0, N)
    # With a power of two as the largest radius the last edge is exact, so rounding does not decide
    # whether that sample is in the last bin.
    radius[N // 3] = 2.0
    data = rng.random(N)
    data += radius
    return data, radius
