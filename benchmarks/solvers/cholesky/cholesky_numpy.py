"""Cholesky factorisation A = L L^T; L replaces the lower triangle of A. From PolyBench."""

import numpy as np


def kernel(A: np.ndarray) -> None:
    for i in range(A.shape[0]):
        for j in range(i):
            A[i, j] = (A[i, j] - np.dot(A[i, :j], A[j, :j])) / A[j, j]
        A[i, i] = np.sqrt(A[i, i] - np.dot(A[i, :i], A[i, :i]))
