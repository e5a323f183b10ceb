"""bicg in ONNX: the product with the transpose is a batch of short ones."""

import numpy as np


def vector_times_matrix(x: np.ndarray, A: np.ndarray) -> np.ndarray:
    """MatMul repacks a tall matrix in narrow strips. Given a batch of a few rows each, it reads in order."""
    M, N = A.shape
    rows = max(size for size in range(1, 25) if M % size == 0)
    return (x.reshape(-1, 1, rows) @ A.reshape(-1, rows, N)).sum(axis=(0, 1))


def kernel(A: np.ndarray, p: np.ndarray, r: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return vector_times_matrix(r, A), A @ p
