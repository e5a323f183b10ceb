"""A signal with zero mean, so that no frequency dwarfs the others."""

import numpy as np


def initialize(R: int, K: int) -> tuple[int, np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    N = R**K
    x = rng.uniform(-1.0, 1.0, 2 * N).view(np.complex128)
    # Noise, because the kernel must not read what y held before.
    y = rng.uniform(-1.0, 1.0, 2 * N).view(np.complex128)
    return N, x, y
