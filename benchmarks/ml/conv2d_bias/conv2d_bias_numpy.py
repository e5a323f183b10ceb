"""2-D convolution with bias (channels last, stride 1, no padding), a deep-learning operator."""

import numpy as np


def convolve(x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    N, H, W, _ = x.shape
    K = weights.shape[0]
    result = np.empty((N, H - K + 1, W - K + 1, weights.shape[3]), dtype=x.dtype)
    for i in range(H - K + 1):
        for j in range(W - K + 1):
            window = x[:, i : i + K, j : j + K, :, np.newaxis]
            result[:, i, j, :] = np.sum(window * weights, axis=(1, 2, 3))
    return result


def kernel(input: np.ndarray, weights: np.ndarray, bias: np.ndarray) -> np.ndarray:
    return convolve(input, weights) + bias
