"""Thin QR factorisation by modified Gram-Schmidt, orthogonalising A in place. From PolyBench."""

import numpy as np


def kernel(A: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    N = A.shape[1]
    Q = np.zeros_like(A)
    R = np.zeros((N, N), dtype=A.dtype)
    for k in range(N):
        R[k, k] = np.sqrt(np.dot(A[:, k], A[:, k]))
        Q[:, k] = A[:, k] / R[k, k]
        for j in range(k + 1, N):
            R[k, j] = np.dot(Q[:, k], A[:, j])
            A[:, j] -= R[k, j] * Q[:, k]
    return Q, R
