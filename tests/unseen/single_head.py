"""Scaled dot-product attention with one head."""

import numpy as np


def initialize(n=24, m=20, d=8):
    rng = np.random.default_rng(1)
    return rng.normal(size=(n, d)), rng.normal(size=(m, d)), rng.normal(size=(m, d))


def kernel(Q, K, V):
    scores = Q @ K.T / np.sqrt(Q.shape[-1])
    scores -= np.max(scores, axis=1, keepdims=True)
    weights = np.exp(scores)
    weights /= np.sum(weights, axis=1, keepdims=True)
    return weights @ V
