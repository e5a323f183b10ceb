"""Labels drawn from a logistic model, so that the classes overlap. The rate is small enough to be stable."""

import math

import numpy as np


def initialize(N: int, D: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, float, float]:
    rng = np.random.default_rng(42)
    X = rng.standard_normal((N, D))
    truth = rng.normal(0.0, 2.0 / math.sqrt(D), D)
    labels = (X @ truth + 0.5 > rng.logistic(size=N)).astype(np.int64)
    weights = rng.normal(0.0, 0.5 / math.sqrt(D), D)
    rate, penalty = 0.5 / (1.0 + D / N), 0.01
    return X, labels, weights, rate, penalty
