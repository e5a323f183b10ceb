"""syrk in ONNX: each row of the triangle is one product. The rows are collected, since a write would copy C."""

import numpy as np


def kernel(alpha: float, beta: float, C: np.ndarray, A: np.ndarray) -> None:
    products = np.stack([A @ row for row in A])
    C[:] = np.where(np.tri(len(C), dtype=bool), beta * C + alpha * products, C)
