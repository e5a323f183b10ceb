"""Inputs for gemm."""

import numpy as np


def initialize(NI: int, NJ: int, NK: int) -> tuple[float, float, np.ndarray, np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    alpha, beta = 1.5, 1.2
    C = rng.uniform(-1.0, 1.0, (NI, NJ))
    A = rng.uniform(-1.0, 1.0, (NI, NK))
    B = rng.uniform(-1.0, 1.0, (NK, NJ))
    return alpha, beta, C, A, B
