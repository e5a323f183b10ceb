"""Inputs for fdtd_2d."""

import numpy as np


def initialize(TMAX: int, NX: int, NY: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    ex = rng.uniform(-1.0, 1.0, (NX, NY))
    ey = rng.uniform(-1.0, 1.0, (NX, NY))
    hz = rng.uniform(-1.0, 1.0, (NX, NY))
    _fict_ = rng.uniform(-1.0, 1.0, TMAX)
    return ex, ey, hz, _fict_
