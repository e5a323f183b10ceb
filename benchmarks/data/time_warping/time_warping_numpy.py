"""Dynamic time warping (Vintsyuk; Sakoe and Chiba): the least cost of aligning each pair of prefixes."""

import numpy as np


def kernel(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    N, M = len(x), len(y)
    distance = np.linalg.norm(x[:, None] - y[None, :], axis=-1)
    cost = np.full((N + 1, M + 1), np.inf, dtype=x.dtype)
    cost[0, 0] = 0.0
    for i in range(N):
        for j in range(M):
            cost[i + 1, j + 1] = distance[i, j] + min(cost[i, j], cost[i, j + 1], cost[i + 1, j])
    return cost[1:, 1:]
