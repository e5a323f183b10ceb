"""Weights are scaled so that the gate's input has unit variance, and is as often negative as positive."""

import numpy as np


def initialize(T: int, D: int, F: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    x = rng.standard_normal((T, D), dtype=np.float32)
    w_gate = rng.standard_normal((D, F), dtype=np.float32) * D**-0.5
    w_up = rng.standard_normal((D, F), dtype=np.float32) * D**-0.5
    w_down = rng.standard_normal((F, D), dtype=np.float32) * F**-0.5
    return x, w_gate, w_up, w_down
