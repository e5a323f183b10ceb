"""Layer normalisation and GELU in float32, with module constants."""

import math

import numpy as np

EPS = 1e-5
SQRT_2_OVER_PI = math.sqrt(2 / math.pi)


def initialize(batch=3, length=7, width=32):
    rng = np.random.default_rng(2)
    x = rng.normal(1.0, 2.0, (batch, length, width)).astype(np.float32)
    return x, rng.random(width, dtype=np.float32) + 0.5, rng.random(width, dtype=np.float32)


def gelu(x):
    return 0.5 * x * (1 + np.tanh(SQRT_2_OVER_PI * (x + 0.044715 * x**3)))


def kernel(x, gamma, beta):
    mean = x.mean(axis=-1, keepdims=True)
    var = x.var(axis=-1, keepdims=True)
    return gelu(gamma * (x - mean) / np.sqrt(var + EPS) + beta)
