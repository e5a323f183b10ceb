"""Clusters far apart, and up to 200 strays between them: too few for one to lie within rounding of a tie."""

import numpy as np


def initialize(N: int, D: int, K: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    centres = rng.normal(0.0, 5.0, (K, D))
    points = centres[rng.integers(0, K, N)] + rng.standard_normal((N, D))
    strays = rng.choice(N, min(N, 200), replace=False)
    points[strays] = rng.normal(0.0, 5.0, (strays.size, D))
    centroids = centres + rng.normal(0.0, 0.5, (K, D))
    return points, centroids
