"""The product A^T (A x), as two matrix-vector products. From PolyBench."""

import numpy as np


def kernel(A: np.ndarray, x: np.ndarray) -> np.ndarray:
    return (A @ x) @ A
