"""Inference pass of LeCun's LeNet-5 network, channels last."""

import numpy as np


def relu(x: np.ndarray) -> np.ndarray:
    return np.maximum(x, 0)


def convolve(x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    N, H, W, _ = x.shape
    K = weights.shape[0]
    result = np.empty((N, H - K + 1, W - K + 1, weights.shape[3]), dtype=x.dtype)
    for i in range(H - K + 1):
        for j in range(W - K + 1):
            window = x[:, i : i + K, j : j + K, :, np.newaxis]
            result[:, i, j, :] = np.sum(window * weights, axis=(1, 2, 3))
    return result


def max_pool(x: np.ndarray) -> np.ndarray:
    N, H, W, C = x.shape
    result = np.empty((N, H // 2, W // 2, C), dtype=x.dtype)
    for i in range(H // 2):
        for j in range(W // 2):
            result[:, i, j, :] = np.max(x[:, 2 * i : 2 * i + 2, 2 * j : 2 * j + 2, :], axis=(1, 2))
    return result


def kernel(
    input: np.ndarray,
    conv1: np.ndarray,
    conv1bias: np.ndarray,
    conv2: np.ndarray,
    conv2bias: np.ndarray,
    fc1w: np.ndarray,
    fc1b: np.ndarray,
    fc2w: np.ndarray,
    fc2b: np.ndarray,
    fc3w: np.ndarray,
    fc3b: np.ndarray,
    N: int,
    C_before_fc1: int,
) -> np.ndarray:
    A = max_pool(relu(convolve(input, conv1) + conv1bias))
    B = max_pool(relu(convolve(A, conv2) + conv2bias))
    features = B.reshape(N, C_before_fc1)
    hidden1 = relu(features @ fc1w + fc1b)
    hidden2 = relu(hidden1 @ fc2w + fc2b)
    return hidden2 @ fc3w + fc3b
