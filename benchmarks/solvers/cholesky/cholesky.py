"""Inputs for cholesky."""

import numpy as np


def initialize(N: int) -> np.ndarray:
    rng = np.random.default_rng(42)
    A = rng.uniform(-1.0, 1.0, (N, N))
    # Symmetric with a dominant diagonal, hence positive definite. Mirroring by rows needs no second matrix.
    for i in range(N):
        A[i, :i] = A[:i, i]
    A[np.diag_indices(N)] += N
    return A
