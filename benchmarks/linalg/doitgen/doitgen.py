"""Inputs for doitgen."""

import numpy as np


def initialize(NR: int, NQ: int, NP: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    A = rng.uniform(-1.0, 1.0, (NR, NQ, NP))
    C4 = rng.uniform(-1.0, 1.0, (NP, NP))
    return A, C4
