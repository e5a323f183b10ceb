"""A cascade of biquad filters in transposed direct form II, on each column of x."""

import numpy as np


def kernel(x: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    y = x.copy()
    for b0, b1, b2, a1, a2 in coefficients:
        z1 = np.zeros_like(x[0])
        z2 = np.zeros_like(x[0])
        for n in range(len(y)):
            out = b0 * y[n] + z1
            z1 = b1 * y[n] - a1 * out + z2
            z2 = b2 * y[n] - a2 * out
            y[n] = out
    return y
