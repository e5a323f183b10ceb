"""States of about the attractor's size, and a step that divides half a unit of time, where that is stable."""

import numpy as np


def initialize(members: int, N: int, steps: int) -> tuple[np.ndarray, float, float]:
    x = np.random.default_rng(42).normal(2.0, 3.0, (members, N))
    forcing, dt = 8.0, min(0.5 / steps, 0.02)
    return x, forcing, dt
