"""Bottleneck residual block of ResNet-50 (He et al.), channels last."""

import numpy as np


def relu(x: np.ndarray) -> np.ndarray:
    return np.maximum(x, 0)


def convolve(x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    N, H, W, _ = x.shape
    K = weights.shape[0]
    result = np.empty((N, H - K + 1, W - K + 1, weights.shape[3]), dtype=np.float32)
    for i in range(H - K + 1):
        for j in range(W - K + 1):
            window = x[:, i : i + K, j : j + K, :, np.newaxis]
            result[:, i, j, :] = np.sum(window * weights, axis=(1, 2, 3))
    return result


def normalize(x: np.ndarray) -> np.ndarray:
    mean = np.mean(x, axis=0, keepdims=True)
    deviation = np.std(x, axis=0, keepdims=True)
    # The root of the deviation, not of the variance: that is how NPBench defines this benchmark.
    return (x - mean) / np.sqrt(deviation + 1e-5)


def kernel(input: np.ndarray, conv1: np.ndarray, conv2: np.ndarray, conv3: np.ndarray) -> np.ndarray:
    N, H, W, _ = input.shape
    padded = np.zeros((N, H + 2, W + 2, conv1.shape[3]), dtype=np.float64)
    padded[:, 1:-1, 1:-1, :] = convolve(input, conv1)
    A = relu(normalize(padded))
    B = relu(normalize(convolve(A, conv2)))
    return relu(normalize(convolve(B, conv3)) + input)
