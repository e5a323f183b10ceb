"""C = alpha S B + beta C, where the symmetric S is stored as the lower triangle of A. From PolyBench."""

import numpy as np


def kernel(alpha: float, beta: float, C: np.ndarray, A: np.ndarray, B: np.ndarray) -> None:
    M, N = C.shape
    sums = np.zeros(N, dtype=C.dtype)
    C *= beta
    for i in range(M):
        for j in range(N):
            C[:i, j] += alpha * B[i, j] * A[i, :i]
            sums[j] = A[i, :i] @ B[:i, j]
        C[i, :] += alpha * A[i, i] * B[i, :] + alpha * sums
