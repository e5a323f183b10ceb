"""Causal multi-head self-attention in float32."""

import numpy as np


def initialize(batch=2, length=12, width=16, heads=4):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((batch, length, width), dtype=np.float32)
    w_qkv = rng.standard_normal((width, 3 * width), dtype=np.float32) / 4
    w_out = rng.standard_normal((width, width), dtype=np.float32) / 4
    return x, w_qkv, w_out, heads


def softmax(x, axis=-1):
    e = np.exp(x - x.max(axis=axis, keepdims=True))
    return e / e.sum(axis=axis, keepdims=True)


def kernel(x, w_qkv, w_out, heads):
    b, t, d = x.shape
    size = d // heads
    q, k, v = np.split(x @ w_qkv, 3, axis=-1)
    q = q.reshape(b, t, heads, size).transpose(0, 2, 1, 3)
    k = k.reshape(b, t, heads, size).transpose(0, 2, 1, 3)
    v = v.reshape(b, t, heads, size).transpose(0, 2, 1, 3)
    scores = q @ k.swapaxes(-1, -2) / size**0.5
    causal = np.tril(np.ones((t, t), dtype=bool))
    weights = softmax(np.where(causal, scores, -np.inf))
    return (weights @ v).transpose(0, 2, 1, 3).reshape(b, t, d) @ w_out
