"""Lloyd's algorithm for k-means. It returns each point's cluster in the last step."""

import numpy as np


def kernel(points: np.ndarray, centroids: np.ndarray, steps: int) -> np.ndarray:
    for _ in range(steps):
        # A point's own squared norm is the same for every centroid, and cannot change the nearest.
        distances = np.sum(centroids**2, axis=1) - 2.0 * (points @ centroids.T)
        labels = distances.argmin(axis=1)
        for k in range(len(centroids)):
            members = points[labels == k]
            if len(members) > 0:
                centroids[k] = members.mean(axis=0)
    return labels
