"""covariance in ONNX: the products of all columns are one MatMul, where each write in the loop would copy cov."""

import numpy as np


def kernel(M: int, float_n: float, data: np.ndarray) -> np.ndarray:
    data -= np.mean(data, axis=0)
    return data.T @ data / (float_n - 1.0)
