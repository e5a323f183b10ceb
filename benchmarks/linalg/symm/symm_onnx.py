"""symm in ONNX: each row of the symmetric matrix acts on all columns at once, and C is written once."""

import numpy as np


def kernel(alpha: float, beta: float, C: np.ndarray, A: np.ndarray, B: np.ndarray) -> None:
    symmetric = np.tril(A) + np.tril(A, -1).T
    C[:] = beta * C + alpha * np.stack([row @ B for row in symmetric])
