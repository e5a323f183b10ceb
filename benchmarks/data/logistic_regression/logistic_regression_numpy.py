"""Logistic regression (Berkson; Cox) with an L2 penalty. It returns the intercept and the last log loss."""

import numpy as np


def kernel(
    X: np.ndarray, labels: np.ndarray, weights: np.ndarray, rate: float, penalty: float, steps: int
) -> tuple[float, np.floating]:
    y = labels.astype(X.dtype)
    intercept = 0.0
    for _ in range(steps):
        error = 1.0 / (1.0 + np.exp(-(X @ weights + intercept))) - y
        weights -= rate * (X.T @ error / len(y) + penalty * weights)
        intercept -= rate * error.mean()
    logits = X @ weights + intercept
    return intercept, np.mean(np.logaddexp(0.0, logits) - y * logits)
