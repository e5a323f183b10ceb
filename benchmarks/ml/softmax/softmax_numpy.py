"""Softmax along the last axis of a batch of attention scores, a deep-learning operator."""

import numpy as np


def kernel(x: np.ndarray) -> np.ndarray:
    exponentials = np.exp(x - np.max(x, axis=-1, keepdims=True))
    return exponentials / np.sum(exponentials, axis=-1, keepdims=True)
