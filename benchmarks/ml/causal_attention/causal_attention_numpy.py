"""Scaled dot-product attention in which no token sees a later one. From Vaswani et al.'s Transformer."""

import math

import numpy as np


def kernel(q: np.ndarray, k: np.ndarray, v: np.ndarray) -> np.ndarray:
    T, D = q.shape[-2:]
    scores = q @ k.swapaxes(-1, -2) / math.sqrt(D)
    visible = np.tril(np.ones((T, T), dtype=bool))
    scores = np.where(visible, scores, -np.inf)
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    weights /= weights.sum(axis=-1, keepdims=True)
    return weights @ v
