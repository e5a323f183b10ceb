"""Puts both in and out of the money, at a rate high enough that early exercise pays."""

import numpy as np


def initialize(N: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, float]:
    rng = np.random.default_rng(42)
    spot = rng.uniform(50.0, 150.0, N)
    strike = spot * rng.uniform(0.9, 1.25, N)
    years = rng.uniform(0.5, 3.0, N)
    volatility = rng.uniform(0.2, 0.6, N)
    rate = 0.06
    return spot, strike, years, volatility, rate
