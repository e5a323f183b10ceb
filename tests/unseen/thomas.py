"""The Thomas algorithm for a tridiagonal system."""

import numpy as np


def initialize(n=50):
    rng = np.random.default_rng(5)
    return rng.random(n - 1), 3 + rng.random(n), rng.random(n - 1), rng.normal(size=n)


def kernel(lower, diagonal, upper, rhs):
    n = rhs.size
    b, d = diagonal.copy(), rhs.copy()
    for i in range(1, n):
        w = lower[i - 1] / b[i - 1]
        b[i] -= w * upper[i - 1]
        d[i] -= w * d[i - 1]
    x = np.zeros(n)
    x[-1] = d[-1] / b[-1]
    for i in reversed(range(n - 1)):
        x[i] = (d[i] - upper[i] * x[i + 1]) / b[i]
    return x
