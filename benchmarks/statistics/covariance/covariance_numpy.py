"""Sample covariance matrix of the columns of data, which are centred in place. From PolyBench."""

import numpy as np


def kernel(M: int, float_n: float, data: np.ndarray) -> np.ndarray:
    data -= np.mean(data, axis=0)
    cov = np.zeros((M, M), dtype=data.dtype)
    for j in range(M):
        products = data[:, j] @ data[:, j:] / (float_n - 1.0)
        cov[j, j:] = products
        cov[j:, j] = products
    return cov
