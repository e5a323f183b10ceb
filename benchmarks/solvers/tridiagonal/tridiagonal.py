"""B diagonally dominant systems of N unknowns, one in each column."""

import numpy as np


def initialize(N: int, B: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    lower, upper, rhs = (rng.uniform(-1.0, 1.0, (N, B)) for _ in range(3))
    diagonal = rng.uniform(2.5, 3.5, (N, B))
    return lower, diagonal, upper, rhs
