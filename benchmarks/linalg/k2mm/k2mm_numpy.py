"""Two chained matrix products, D = alpha A B C + beta D. From PolyBench (2mm)."""

import numpy as np


def kernel(alpha: float, beta: float, A: np.ndarray, B: np.ndarray, C: np.ndarray, D: np.ndarray) -> None:
    D[:] = alpha * A @ B @ C + beta * D
