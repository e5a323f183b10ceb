"""Group normalisation (Wu and He): statistics over the pixels of each group of an image's channels."""

import numpy as np


def kernel(x: np.ndarray, gamma: np.ndarray, beta: np.ndarray, groups: int, eps: float) -> np.ndarray:
    grouped = x.reshape(x.shape[0], groups, -1)
    mean = grouped.mean(axis=2, keepdims=True)
    variance = grouped.var(axis=2, keepdims=True)
    normalised = ((grouped - mean) / np.sqrt(variance + eps)).reshape(x.shape)
    return normalised * gamma[:, None, None] + beta[:, None, None]
