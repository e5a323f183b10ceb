"""Options both in and out of the money, but none so far out that its price is only rounding."""

import numpy as np


def initialize(N: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, float]:
    rng = np.random.default_rng(42)
    spot = rng.uniform(50.0, 150.0, N)
    strike = spot * rng.uniform(0.8, 1.25, N)
    years = rng.uniform(0.5, 3.0, N)
    volatility = rng.uniform(0.2, 0.6, N)
    rate = 0.03
    return spot, strike, years, volatility, rate
