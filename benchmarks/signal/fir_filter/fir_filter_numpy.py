"""A causal finite impulse response filter on each row, which starts from silence."""

import numpy as np


def kernel(x: np.ndarray, taps: np.ndarray) -> np.ndarray:
    channels, N = x.shape
    y = np.empty_like(x)
    for channel in range(channels):
        y[channel] = np.convolve(x[channel], taps)[:N]
    return y
