"""A reversed copy of y makes every access run forwards, and the update also sums the next dot product."""

import numpy as np
from numba import njit


@njit(fastmath=True, error_model="numpy")
def kernel(r: np.ndarray) -> np.ndarray:
    N = r.size
    y, backwards = np.empty_like(r), np.empty_like(r)
    kappa, beta, product = 0.0, 1.0, 0.0
    for k in range(N):
        beta *= 1.0 - kappa * kappa
        kappa = -(r[k] + product) / beta
        flipped = backwards[N - k :]
        product = r[0] * kappa
        for i in range(k):
            a, b = y[i], flipped[i]
            y[i] = a + kappa * b
            flipped[i] = b + kappa * a
            product += r[i + 1] * (b + kappa * a)
        y[k] = backwards[N - 1 - k] = kappa
    return y
