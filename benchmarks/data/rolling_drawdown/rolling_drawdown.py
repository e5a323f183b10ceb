"""Prices on geometric random walks, long enough for `windows` whole windows."""

import numpy as np


def initialize(series: int, windows: int, width: int) -> np.ndarray:
    rng = np.random.default_rng(42)
    returns = rng.normal(0.0, 0.02, (series, windows + width - 1))
    prices = rng.uniform(20.0, 200.0, (series, 1)) * np.exp(np.cumsum(returns, axis=1))
    return prices
