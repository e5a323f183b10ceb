"""Sorted times, at which some trades come before the first quote, some with one, and some too long after."""

import numpy as np


def initialize(
    trades: int, quotes: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, int]:
    rng = np.random.default_rng(42)
    quote_times = 10 + np.cumsum(rng.integers(1, 12, quotes))
    quote_prices = rng.uniform(9.0, 11.0, quotes)
    trade_times = np.sort(rng.integers(0, quote_times[-1] + 10, trades))
    trade_prices = rng.uniform(9.0, 11.0, trades)
    volumes = rng.uniform(1.0, 100.0, trades)
    max_age = 6
    return trade_times, trade_prices, volumes, quote_times, quote_prices, max_age
