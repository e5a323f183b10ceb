"""Inputs for floyd_warshall."""

import numpy as np


def initialize(N: int) -> np.ndarray:
    rng = np.random.default_rng(42)
    path = rng.integers(1, 11, (N, N), dtype=np.int32)
    # Edges weigh 1 to 7; the other three draws in ten become missing edges.
    path[path > 7] = 999
    return path
