"""Three-layer perceptron ending in a softmax, a basic deep-learning network."""

import numpy as np


def relu(x: np.ndarray) -> np.ndarray:
    return np.maximum(x, 0)


def softmax(x: np.ndarray) -> np.ndarray:
    exponentials = np.exp(x - np.max(x, axis=-1, keepdims=True))
    return exponentials / np.sum(exponentials, axis=-1, keepdims=True)


def kernel(
    input: np.ndarray,
    w1: np.ndarray,
    b1: np.ndarray,
    w2: np.ndarray,
    b2: np.ndarray,
    w3: np.ndarray,
    b3: np.ndarray,
) -> np.ndarray:
    hidden1 = relu(input @ w1 + b1)
    hidden2 = relu(hidden1 @ w2 + b2)
    return softmax(hidden2 @ w3 + b3)
