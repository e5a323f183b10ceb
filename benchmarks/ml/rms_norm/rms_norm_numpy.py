"""Add a layer's output to the residual stream, and apply Zhang and Sennrich's RMS normalisation."""

import numpy as np


def kernel(x: np.ndarray, residual: np.ndarray, weight: np.ndarray, eps: float) -> np.ndarray:
    residual += x
    mean_square = np.mean(residual**2, axis=-1, keepdims=True)
    return residual / np.sqrt(mean_square + eps) * weight
