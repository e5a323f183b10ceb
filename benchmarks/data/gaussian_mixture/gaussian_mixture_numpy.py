"""Dempster, Laird and Rubin's EM for diagonal Gaussians. It returns the last step's mean log-likelihood."""

import numpy as np


def kernel(
    X: np.ndarray, weights: np.ndarray, means: np.ndarray, variances: np.ndarray, steps: int
) -> np.floating:
    for _ in range(steps):
        distances = np.sum((X[:, None, :] - means) ** 2 / variances, axis=2)
        log_joint = np.log(weights) - 0.5 * (distances + np.log(2.0 * np.pi * variances).sum(axis=1))
        peak = log_joint.max(axis=1, keepdims=True)
        log_density = peak + np.log(np.exp(log_joint - peak).sum(axis=1, keepdims=True))
        responsibility = np.exp(log_joint - log_density)

        mass = responsibility.sum(axis=0) + 1e-10
        weights[:] = mass / len(X)
        means[:] = responsibility.T @ X / mass[:, None]
        variances[:] = responsibility.T @ X**2 / mass[:, None] - means**2 + 0.01
    return log_density.mean()
