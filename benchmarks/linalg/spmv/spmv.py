"""A matrix with nnz entries at distinct random positions. At one or two per row, many rows are empty."""

import numpy as np


def initialize(M: int, N: int, nnz: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    # For a sparse choice NumPy keeps a hash set of the draws, and never lists all M * N positions.
    positions = rng.choice(M * N, nnz, replace=False, shuffle=False)
    positions.sort()
    A_row = np.searchsorted(positions, np.arange(0, (M + 1) * N, N)).astype(np.uint32)
    A_col = (positions % N).astype(np.uint32)
    A_val = rng.uniform(-1.0, 1.0, nnz)
    x = rng.uniform(-1.0, 1.0, N)
    return A_row, A_col, A_val, x
