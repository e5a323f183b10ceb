"""An exponential moving average, and the largest fall from a running peak."""

import numpy as np


def initialize(n=200):
    return (100 + np.random.default_rng(3).normal(size=n).cumsum(),)


def kernel(prices, alpha=0.1):
    smooth = np.empty_like(prices)
    smooth[0] = prices[0]
    peak = prices[0]
    drawdown = 0.0
    for i in range(1, len(prices)):
        smooth[i] = alpha * prices[i] + (1 - alpha) * smooth[i - 1]
        if smooth[i] > peak:
            peak = smooth[i]
        drawdown = max(drawdown, 1 - smooth[i] / peak)
    return smooth, drawdown
