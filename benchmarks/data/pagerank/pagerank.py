"""Links sorted by their source. A few pages draw many of them, and about one page in ten has none."""

import numpy as np


def initialize(N: int, links: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    rng = np.random.default_rng(42)
    linking = rng.permutation(N)[N // 10 :]
    sources = np.sort(rng.choice(linking, links))
    targets = rng.permutation(N)[(N * rng.random(links) ** 2).astype(np.int64)]
    rank = rng.uniform(0.5, 1.5, N)
    rank /= rank.sum()
    damping = 0.85
    return sources, targets, rank, damping
