"""European option prices, with Abramowitz and Stegun's normal distribution function."""

import numpy as np
from numpy import exp, log, sqrt

COEFFICIENTS = (1.330274429, -1.821255978, 1.781477937, -0.356563782, 0.31938153)


def initialize(n=300):
    rng = np.random.default_rng(9)
    return rng.uniform(20, 40, n), rng.uniform(20, 40, n), rng.uniform(0.25, 5, n), 0.02, 0.3


def cdf(d):
    k = 1.0 / (1.0 + 0.2316419 * np.abs(d))
    series = np.zeros_like(d)
    for c in COEFFICIENTS:
        series = (series + c) * k
    tail = exp(-0.5 * d * d) / sqrt(2 * np.pi) * series
    return np.where(d > 0, 1.0 - tail, tail)


def kernel(spot, strike, years, rate, volatility):
    d1 = (log(spot / strike) + (rate + 0.5 * volatility**2) * years) / (volatility * sqrt(years))
    d2 = d1 - volatility * sqrt(years)
    discounted = strike * exp(-rate * years)
    return spot * cdf(d1) - discounted * cdf(d2), discounted * cdf(-d2) - spot * cdf(-d1)
