"""The lower triangle of C = alpha A A^T + beta C. From PolyBench."""

import numpy as np


def kernel(alpha: float, beta: float, C: np.ndarray, A: np.ndarray) -> None:
    N, M = A.shape
    for i in range(N):
        C[i, : i + 1] *= beta
        for k in range(M):
            C[i, : i + 1] += alpha * A[i, k] * A[: i + 1, k]
