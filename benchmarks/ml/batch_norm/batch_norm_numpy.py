"""Batch normalisation (Ioffe and Szegedy) in training: statistics of each channel over all images."""

import numpy as np


def kernel(
    x: np.ndarray,
    gamma: np.ndarray,
    beta: np.ndarray,
    running_mean: np.ndarray,
    running_var: np.ndarray,
    momentum: float,
    eps: float,
) -> np.ndarray:
    mean = x.mean(axis=(0, 2, 3))
    variance = x.var(axis=(0, 2, 3))
    running_mean += momentum * (mean - running_mean)
    running_var += momentum * (variance - running_var)
    scale = gamma / np.sqrt(variance + eps)
    return (x - mean[:, None, None]) * scale[:, None, None] + beta[:, None, None]
