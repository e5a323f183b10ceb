"""The wave equation on three buffers that trade names, then a shift between overlapping slices."""

import numpy as np


def initialize(n=60, steps=11):
    u = np.random.default_rng(21).normal(size=n)
    return u, 0.9 * u, 0.25, steps


def kernel(u, previous, courant, steps):
    following = np.zeros_like(u)
    for _ in range(steps):
        following[1:-1] = 2 * u[1:-1] - previous[1:-1] + courant * (u[2:] - 2 * u[1:-1] + u[:-2])
        following[0] = following[-1] = 0.0
        previous, u, following = u, following, previous
    shifted = u.copy()
    shifted[1:] += shifted[:-1]
    return shifted, np.sum(np.diff(u) ** 2)
