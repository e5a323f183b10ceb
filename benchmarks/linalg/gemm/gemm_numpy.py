"""General matrix-matrix product, C = alpha A B + beta C. From PolyBench."""

import numpy as np


def kernel(alpha: float, beta: float, C: np.ndarray, A: np.ndarray, B: np.ndarray) -> None:
    C[:] = alpha * A @ B + beta * C
