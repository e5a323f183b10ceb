"""Inputs for durbin."""

import numpy as np


def initialize(N: int) -> np.ndarray:
    rng = np.random.default_rng(42)
    # A convex, decaying sequence times a cosine is an autocorrelation (Polya's criterion), so T is positive
    # definite. The decay is slow: a geometric one would end in denormals.
    r = 0.6 * np.cos(0.7 * np.arange(1, N + 1)) / np.sqrt(np.arange(2, N + 2))
    # This noise moves no eigenvalue of T by more than 0.2, and none is below 0.4.
    r += rng.uniform(-0.1 / N, 0.1 / N, N)
    return r
