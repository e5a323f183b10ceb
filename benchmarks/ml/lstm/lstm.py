"""Weights are scaled so that no gate saturates and the recurrence forgets rounding errors."""

import numpy as np


def initialize(
    T: int, B: int, D: int, H: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    x = rng.standard_normal((T, B, D), dtype=np.float32)
    h, c = (rng.uniform(-1.0, 1.0, (B, H)).astype(np.float32) for _ in range(2))
    w_x = rng.standard_normal((D, 4 * H), dtype=np.float32) * D**-0.5
    w_h = rng.standard_normal((H, 4 * H), dtype=np.float32) * H**-0.5
    bias = rng.uniform(-0.5, 0.5, 4 * H).astype(np.float32)
    return x, h, c, w_x, w_h, bias
