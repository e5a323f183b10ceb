"""Search for Fix and Hodges' nearest neighbours: their indices and Euclidean distances, nearest first."""

import numpy as np


def kernel(points: np.ndarray, queries: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    squared = np.sum(queries**2, axis=1)[:, None] - 2.0 * queries @ points.T + np.sum(points**2, axis=1)
    candidates = np.argpartition(squared, k - 1, axis=1)[:, :k]
    order = np.argsort(np.take_along_axis(squared, candidates, axis=1), axis=1)
    indices = np.take_along_axis(candidates, order, axis=1)
    distances = np.sqrt(np.maximum(np.take_along_axis(squared, indices, axis=1), 0.0))
    return indices, distances
