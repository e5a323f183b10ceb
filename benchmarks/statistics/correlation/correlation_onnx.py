"""correlation in ONNX: the products of all columns are one MatMul, where each write in the loop would copy corr."""

import numpy as np


def kernel(M: int, float_n: float, data: np.ndarray) -> np.ndarray:
    centred = data - np.mean(data, axis=0)
    sigma = np.sqrt(np.mean(centred * centred, axis=0))
    data[:] = centred / (np.sqrt(float_n) * np.where(sigma <= 0.1, 1.0, sigma))
    return np.where(np.eye(M, dtype=bool), 1.0, data.T @ data)
