"""The Black-Scholes prices of European calls and puts."""

import math

import numpy as np


def normal_cdf(x: np.ndarray) -> np.ndarray:
    """Hastings's approximation."""
    t = 1.0 / (1.0 + 0.2316419 * np.abs(x))
    series = t * (0.319381530 + t * (-0.356563782 + t * (1.781477937 + t * (-1.821255978 + t * 1.330274429))))
    tail = np.exp(-0.5 * x**2) / math.sqrt(2.0 * math.pi) * series
    return np.where(x > 0.0, 1.0 - tail, tail)


def kernel(
    spot: np.ndarray, strike: np.ndarray, years: np.ndarray, volatility: np.ndarray, rate: float
) -> tuple[np.ndarray, np.ndarray]:
    spread = volatility * np.sqrt(years)
    d1 = (np.log(spot / strike) + (rate + 0.5 * volatility**2) * years) / spread
    n1, n2 = normal_cdf(d1), normal_cdf(d1 - spread)
    discounted = strike * np.exp(-rate * years)
    return spot * n1 - discounted * n2, discounted * (1.0 - n2) - spot * (1.0 - n1)
