"""An as-of join: each trade's latest quote, unless that is too old, and what the trade cost above it."""

import numpy as np


def kernel(
    trade_times: np.ndarray,
    trade_prices: np.ndarray,
    volumes: np.ndarray,
    quote_times: np.ndarray,
    quote_prices: np.ndarray,
    max_age: int,
) -> tuple[np.ndarray, np.ndarray]:
    latest = np.searchsorted(quote_times, trade_times, side="right") - 1
    matched = (latest >= 0) & (trade_times - quote_times[latest] <= max_age)
    costs = np.where(matched, volumes * (trade_prices - quote_prices[latest]), 0.0)
    return np.where(matched, latest, -1), costs
