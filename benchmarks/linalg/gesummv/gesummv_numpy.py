"""The sum of two scaled matrix-vector products, alpha A x + beta B x. From PolyBench."""

import numpy as np


def kernel(alpha: float, beta: float, A: np.ndarray, B: np.ndarray, x: np.ndarray) -> np.ndarray:
    return alpha * A @ x + beta * B @ x
