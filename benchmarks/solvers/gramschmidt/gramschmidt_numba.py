"""Works on the transpose, where columns are contiguous and the inner loops vectorise."""

import numpy as np
from numba import njit


@njit(fastmath=True, error_model="numpy")
def kernel(A: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    M, N = A.shape
    columns = A.T.copy()
    Q, R, q = np.empty((M, N)), np.zeros((N, N)), np.empty(M)
    for k in range(N):
        square = 0.0
        for i in range(M):
            square += columns[k, i] * columns[k, i]
        norm = R[k, k] = np.sqrt(square)
        for i in range(M):
            A[i, k] = columns[k, i]
            Q[i, k] = q[i] = columns[k, i] / norm
        for j in range(k + 1, N):
            projection = 0.0
            for i in range(M):
                projection += q[i] * columns[j, i]
            R[k, j] = projection
            for i in range(M):
                columns[j, i] -= projection * q[i]
    return Q, R
