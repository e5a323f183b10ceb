"""Inputs for k2mm."""

import numpy as np


def initialize(
    NI: int, NJ: int, NK: int, NL: int
) -> tuple[float, float, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    alpha, beta = 1.5, 1.2
    A = rng.uniform(-1.0, 1.0, (NI, NK))
    B = rng.uniform(-1.0, 1.0, (NK, NJ))
    C = rng.uniform(-1.0, 1.0, (NJ, NL))
    D = rng.uniform(-1.0, 1.0, (NI, NL))
    return alpha, beta, A, B, C, D
