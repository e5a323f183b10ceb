"""Tokens whose best scores nearly tie are drawn again, so that rounding cannot change a route."""

import numpy as np


def initialize(
    T: int, D: int, F: int, E: int, top_k: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    w_router = rng.standard_normal((D, E), dtype=np.float32) * D**-0.5
    w_in = rng.standard_normal((E, D, F), dtype=np.float32) * D**-0.5
    w_out = rng.standard_normal((E, F, D), dtype=np.float32) * F**-0.5
    x = np.empty((T, D), dtype=np.float32)
    close = np.arange(T)
    while close.size:
        x[close] = rng.standard_normal((close.size, D), dtype=np.float32)
        best = np.sort(x[close] @ w_router, axis=1)[:, -top_k - 1 :]
        close = close[(np.diff(best, axis=1) < 1e-4).any(axis=1)]
    return x, w_router, w_in, w_out
