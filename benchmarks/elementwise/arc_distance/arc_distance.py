"""Points within one radian in latitude and longitude, far from the ill-conditioned antipodal case."""

import numpy as np


def initialize(N: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    return rng.random(N), rng.random(N), rng.random(N), rng.random(N)
