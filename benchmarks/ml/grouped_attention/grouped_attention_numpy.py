"""Grouped-query attention (Ainslie et al.) on arrays of batch, token, head and feature."""

import numpy as np


def kernel(q: np.ndarray, k: np.ndarray, v: np.ndarray) -> np.ndarray:
    B, T, H, D = q.shape
    KV_heads = k.shape[2]
    # Keys and values broadcast over the heads of a group, and are not repeated.
    queries = q.reshape(B, T, KV_heads, H // KV_heads, D).transpose(0, 2, 3, 1, 4)
    keys = k.transpose(0, 2, 3, 1)[:, :, None]
    values = v.transpose(0, 2, 1, 3)[:, :, None]
    scores = (queries * D**-0.5) @ keys
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    out = (weights @ values) / weights.sum(axis=-1, keepdims=True)
    return out.transpose(0, 3, 1, 2, 4).reshape(B, T, H * D)
