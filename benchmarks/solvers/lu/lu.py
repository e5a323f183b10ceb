"""Inputs for lu."""

import numpy as np


def initialize(N: int) -> np.ndarray:
    rng = np.random.default_rng(42)
    A = rng.uniform(-1.0, 1.0, (N, N))
    # A dominant diagonal makes elimination stable without pivoting, and needs no symmetry.
    A[np.diag_indices(N)] += N
    return A
