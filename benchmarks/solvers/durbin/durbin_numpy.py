"""Solve the Yule-Walker equations T y = -r by the Levinson-Durbin recursion. From PolyBench."""

import numpy as np


def kernel(r: np.ndarray) -> np.ndarray:
    y = np.zeros_like(r)
    kappa = -r[0]
    beta = 1.0
    y[0] = kappa
    for k in range(1, r.shape[0]):
        beta = (1.0 - kappa * kappa) * beta
        kappa = -(r[k] + np.dot(np.flip(r[:k]), y[:k])) / beta
        y[:k] += kappa * np.flip(y[:k])
        y[k] = kappa
    return y
