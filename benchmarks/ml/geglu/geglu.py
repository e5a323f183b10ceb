"""Weights have a row for each output, and are scaled so that the gate's input has about unit variance."""

import numpy as np


def initialize(
    B: int, T: int, D: int, F: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    x = rng.standard_normal((B, T, D), dtype=np.float32)
    w_in = rng.standard_normal((2 * F, D), dtype=np.float32) * D**-0.5
    b_in = rng.uniform(-0.5, 0.5, 2 * F).astype(np.float32)
    w_out = rng.standard_normal((D, F), dtype=np.float32) * F**-0.5
    b_out = rng.uniform(-0.5, 0.5, D).astype(np.float32)
    return x, w_in, b_in, w_out, b_out
