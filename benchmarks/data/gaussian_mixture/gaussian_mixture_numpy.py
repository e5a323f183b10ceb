"""Dempster, Laird and Rubin's EM for diagonal Gaussians. It returns the last step's mean log-likelihood."""

import numpy as np


def kernel(
    X: np.ndarray, weights: np.ndarray, means: np.ndarray, variances: np.ndarray, steps: int
) -> np.floating:
    for _ in range(steps):
        # With a row for each component, NumPy sums over the points pairwise, and float32 keeps its digits.
        distances = np.sum((X - means[:, None]) ** 2 / variances[:, None], axis=2)
        log_scale = np.log(weights) - 0.5 * np.log(2.0 * np.pi * variances).sum(axis=1)
        log_joint = log_scale[:, None] - 0.5 * distances
        peak = log_joint.max(axis=0)
        log_density = peak + np.log(np.exp(log_joint - peak).sum(axis=0))
        responsibility = np.exp(log_joint - log_density)
        mass = responsibility.sum(axis=1) + 1e-10
        weights[:] = mass / len(X)
        means[:] = responsibility @ X / mass[:, None]
        variances[:] = responsibility @ X**2 / mass[:, None] - means**2 + 0.01
    return log_density.mean()
