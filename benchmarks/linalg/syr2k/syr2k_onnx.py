"""syr2k in ONNX: each row of A B^T is one product, and B A^T is its transpose. C is written once."""

import numpy as np


def kernel(alpha: float, beta: float, C: np.ndarray, A: np.ndarray, B: np.ndarray) -> None:
    products = np.stack([B @ row for row in A])
    C[:] = np.where(np.tri(len(C), dtype=bool), beta * C + alpha * (products + products.T), C)
