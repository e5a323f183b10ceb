"""gesummv in ONNX: scaling the products spares a copy of each matrix."""

import numpy as np


def kernel(alpha: float, beta: float, A: np.ndarray, B: np.ndarray, x: np.ndarray) -> np.ndarray:
    return alpha * (A @ x) + beta * (B @ x)
