"""NX by NY unknowns inside a fixed boundary, with noise for a source and for a first guess."""

import numpy as np


def initialize(NX: int, NY: int) -> tuple[np.ndarray, np.ndarray, float]:
    rng = np.random.default_rng(42)
    h = 1.0 / (max(NX, NY) + 1)
    u = rng.uniform(-1.0, 1.0, (NX + 2, NY + 2))
    # At this size the source moves the solution about as much as the boundary does.
    f = rng.uniform(-20.0, 20.0, (NX + 2, NY + 2)) / h
    return u, f, h
