"""Overlapping clusters, and a first guess that is near them but too wide."""

import math

import numpy as np


def initialize(N: int, D: int, K: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    centres = rng.normal(0.0, 3.0 / math.sqrt(D), (K, D))
    spreads = rng.uniform(0.7, 1.3, (K, D))
    component = rng.integers(0, K, N)
    X = centres[component] + spreads[component] * rng.standard_normal((N, D))
    weights = rng.dirichlet(np.full(K, 10.0))
    means = centres + rng.normal(0.0, 0.3, (K, D))
    variances = rng.uniform(1.5, 2.5, (K, D))
    return X, weights, means, variances
