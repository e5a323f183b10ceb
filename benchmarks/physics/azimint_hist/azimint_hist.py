"""Intensities that rise with the radius, so that the bins have different means."""

import numpy as np


def initialize(N: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    # Away from [0, 1], so that both ends of the range have to be found.
    radius = rng.uniform(0.5, 3.0, N)
    data = rng.random(N)
    data += radius
    return data, radius
