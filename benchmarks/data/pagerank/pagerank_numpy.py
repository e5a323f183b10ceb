"""PageRank (Page, Brin, Motwani and Winograd): where a surfer is who follows links and sometimes jumps."""

import numpy as np


def kernel(sources: np.ndarray, targets: np.ndarray, rank: np.ndarray, damping: float, steps: int) -> None:
    N = len(rank)
    degree = np.bincount(sources, minlength=N)
    dangling = degree == 0
    share = 1.0 / np.maximum(degree, 1).astype(rank.dtype)
    for _ in range(steps):
        received = np.bincount(targets, weights=(rank * share)[sources], minlength=N)
        rank[:] = damping * (received + rank[dangling].sum() / N) + (1.0 - damping) / N
