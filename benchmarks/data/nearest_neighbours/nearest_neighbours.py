"""N scattered points, shuffled with k near each query, whose distances from it are evenly spaced."""

import math

import numpy as np


def initialize(N: int, Q: int, D: int, k: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    queries = rng.standard_normal((Q, D))
    directions = rng.standard_normal((Q, k, D))
    directions /= np.linalg.norm(directions, axis=2, keepdims=True)
    radii = np.linspace(0.25, 0.5, k)[:, None] * rng.uniform(0.8, 1.0, (Q, 1, 1)) * math.sqrt(D)
    near = (queries[:, None] + radii * directions).reshape(Q * k, D)
    points = rng.permutation(np.concatenate([near, rng.standard_normal((N, D))]))
    return points, queries
