"""Boyle's Monte Carlo method for calls on an average price: each strike's value and its standard error."""

import math

import numpy as np


def kernel(
    normals: np.ndarray, strikes: np.ndarray, spot: float, years: float, volatility: float, rate: float
) -> tuple[np.ndarray, np.ndarray]:
    paths, dates = normals.shape
    dt = years / dates
    log_returns = (rate - 0.5 * volatility**2) * dt + volatility * math.sqrt(dt) * normals
    average = spot * np.exp(np.cumsum(log_returns, axis=1)).mean(axis=1)
    payoffs = math.exp(-rate * years) * np.maximum(average - strikes[:, None], 0.0)
    return payoffs.mean(axis=1), payoffs.std(axis=1) / math.sqrt(paths)
