"""Hestenes and Stiefel's conjugate gradients, with Jacobi's preconditioner, on compressed sparse rows."""

import numpy as np


def multiply(indptr: np.ndarray, indices: np.ndarray, data: np.ndarray, x: np.ndarray) -> np.ndarray:
    return np.add.reduceat(data * x[indices], indptr[:-1])


def kernel(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    diagonal: np.ndarray,
    b: np.ndarray,
    x: np.ndarray,
    steps: int,
) -> None:
    r = b - multiply(indptr, indices, data, x)
    p = r / diagonal
    rz = r @ p
    for _ in range(steps):
        Ap = multiply(indptr, indices, data, p)
        alpha = rz / (p @ Ap)
        x += alpha * p
        r -= alpha * Ap
        z = r / diagonal
        rz, previous = r @ z, rz
        p = z + (rz / previous) * p
