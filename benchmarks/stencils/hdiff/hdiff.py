"""Noise on a slope. On noise alone the limiter zeroes nine fluxes in ten; here it goes both ways."""

import numpy as np


def initialize(I: int, J: int, K: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    in_field = rng.random((I + 4, J + 4, K))
    # A slope leaves the Laplacian alone but decides the sign of most differences that the limiter tests.
    in_field += 0.6 * np.arange(I + 4).reshape(-1, 1, 1)
    in_field -= 0.5 * np.arange(J + 4).reshape(1, -1, 1)
    return in_field, rng.random((I, J, K)), rng.random((I, J, K))
