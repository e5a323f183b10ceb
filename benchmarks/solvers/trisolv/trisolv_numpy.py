"""Solve L x = b by forward substitution, reading only the lower triangle of L. From PolyBench."""

import numpy as np


def kernel(L: np.ndarray, x: np.ndarray, b: np.ndarray) -> None:
    for i in range(x.shape[0]):
        x[i] = (b[i] - L[i, :i] @ x[:i]) / L[i, i]
