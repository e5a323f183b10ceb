"""Inputs for k3mm."""

import numpy as np


def initialize(
    NI: int, NJ: int, NK: int, NL: int, NM: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    A = rng.uniform(-1.0, 1.0, (NI, NK))
    B = rng.uniform(-1.0, 1.0, (NK, NJ))
    C = rng.uniform(-1.0, 1.0, (NJ, NM))
    D = rng.uniform(-1.0, 1.0, (NM, NL))
    return A, B, C, D
