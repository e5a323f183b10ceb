"""One step of a Transformer's decoding: append a token's key and value to the cache, and attend to it."""

import math

import numpy as np


def kernel(
    q: np.ndarray, k: np.ndarray, v: np.ndarray, k_cache: np.ndarray, v_cache: np.ndarray, lengths: np.ndarray
) -> np.ndarray:
    B, _, T, D = k_cache.shape
    sequences = np.arange(B)
    k_cache[sequences, :, lengths] = k
    v_cache[sequences, :, lengths] = v

    scores = (k_cache @ q[..., None])[..., 0] / math.sqrt(D)
    filled = np.arange(T) <= lengths[:, None]
    scores = np.where(filled[:, None, :], scores, -np.inf)
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    weights /= weights.sum(axis=-1, keepdims=True)
    return (weights[:, :, None, :] @ v_cache)[:, :, 0]
