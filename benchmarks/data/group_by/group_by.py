"""Unsorted keys with gaps between them. Some are far more common than others."""

import numpy as np


def initialize(N: int, groups: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    names = rng.choice(100 * groups, groups, replace=False)
    group = (groups * rng.random(N) ** 2).astype(np.int64)
    keys = names[group]
    values = rng.uniform(-3.0, 3.0, groups)[group] + rng.standard_normal(N)
    return keys, values
