"""B = alpha L^T B, where L is the strict lower triangle of A plus the identity. From PolyBench."""

import numpy as np


def kernel(alpha: float, A: np.ndarray, B: np.ndarray) -> None:
    M, N = B.shape
    for i in range(M):
        for j in range(N):
            B[i, j] += np.dot(A[i + 1 :, i], B[i + 1 :, j])
    B *= alpha
