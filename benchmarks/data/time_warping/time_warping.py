"""Two noisy recordings of one curve, each at an uneven pace of its own."""

import numpy as np


def initialize(N: int, M: int, D: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    rates = rng.uniform(5.0, 20.0, D)
    x, y = (np.sin(np.sort(rng.random(n))[:, None] * rates) + rng.normal(0.0, 0.1, (n, D)) for n in (N, M))
    return x, y
