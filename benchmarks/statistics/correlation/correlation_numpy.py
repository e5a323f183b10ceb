"""Correlation matrix of the columns of data, which are standardised in place. From PolyBench."""

import numpy as np


def kernel(M: int, float_n: float, data: np.ndarray) -> np.ndarray:
    mean = np.mean(data, axis=0)
    sigma = np.std(data, axis=0)
    sigma[sigma <= 0.1] = 1.0
    data -= mean
    data /= float(np.sqrt(float_n)) * sigma
    corr = np.eye(M, dtype=data.dtype)
    for j in range(M - 1):
        products = data[:, j] @ data[:, j + 1 :]
        corr[j, j + 1 :] = products
        corr[j + 1 :, j] = products
    return corr
