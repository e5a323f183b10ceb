"""Inputs for ludcmp."""

import numpy as np


def initialize(N: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    A = rng.uniform(-1.0, 1.0, (N, N))
    # A dominant diagonal makes elimination stable without pivoting, and needs no symmetry.
    A[np.diag_indices(N)] += N
    b = rng.uniform(-1.0, 1.0, N)
    return A, b
