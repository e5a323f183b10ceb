"""LU factorisation without pivoting; the packed factors replace A. From PolyBench."""

import numpy as np


def kernel(A: np.ndarray) -> None:
    N = A.shape[0]
    for i in range(N):
        for j in range(i):
            A[i, j] = (A[i, j] - A[i, :j] @ A[:j, j]) / A[j, j]
        for j in range(i, N):
            A[i, j] -= A[i, :i] @ A[:i, j]
