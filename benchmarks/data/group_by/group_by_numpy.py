"""Split, apply and combine: the sorted keys, with the count, mean, deviation and maximum of their values."""

import numpy as np


def kernel(
    keys: np.ndarray, values: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    names, group, counts = np.unique(keys, return_inverse=True, return_counts=True)
    means = (np.bincount(group, weights=values) / counts).astype(values.dtype)
    squares = np.bincount(group, weights=(values - means[group]) ** 2)
    deviations = np.sqrt(squares / counts).astype(values.dtype)
    maxima = np.full(len(names), -np.inf, dtype=values.dtype)
    np.maximum.at(maxima, group, values)
    return names, counts, means, deviations, maxima
