"""Sample covariance matrix of the columns of data, by one call. NPBench's variant of covariance."""

import numpy as np


def kernel(M: int, float_n: float, data: np.ndarray) -> np.ndarray:
    return np.cov(data.T, dtype=data.dtype)
