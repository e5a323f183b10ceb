"""Multiply every fibre A[r, q, :] by the matrix C4. From PolyBench, after MADNESS."""

import numpy as np


def kernel(NR: int, NQ: int, NP: int, A: np.ndarray, C4: np.ndarray) -> None:
    rows = np.reshape(A, (NR, NQ, 1, NP))
    A[:] = np.reshape(rows @ C4, (NR, NQ, NP))
