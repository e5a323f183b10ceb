"""Moments as in the middle of training, and a gradient whose norm is about twice the limit."""

import math

import numpy as np


def initialize(
    M: int, N: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, int, float, float, float]:
    rng = np.random.default_rng(42)
    weights = rng.standard_normal((M, N), dtype=np.float32) * 0.1
    gradient = rng.standard_normal((M, N), dtype=np.float32)
    m = rng.standard_normal((M, N), dtype=np.float32) * 0.1
    v = rng.random((M, N), dtype=np.float32) * 0.1 + 0.01
    step, rate, decay, max_norm = 7, 0.05, 0.1, 0.5 * math.sqrt(M * N)
    return weights, gradient, m, v, step, rate, decay, max_norm
