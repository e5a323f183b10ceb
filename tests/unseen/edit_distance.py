"""Levenshtein's distance between two integer sequences."""

import numpy as np


def initialize(n=18, m=22):
    rng = np.random.default_rng(17)
    return rng.integers(0, 4, n, dtype=np.int32), rng.integers(0, 4, m, dtype=np.int32)


def kernel(a, b):
    n, m = len(a), len(b)
    table = np.zeros((n + 1, m + 1), dtype=np.int32)
    table[:, 0] = np.arange(n + 1)
    table[0, :] = np.arange(m + 1)
    for i in range(1, n + 1):
        for j in range(1, m + 1):
            cost = 0 if a[i - 1] == b[j - 1] else 1
            table[i, j] = min(table[i - 1, j] + 1, table[i, j - 1] + 1, table[i - 1, j - 1] + cost)
    return table, table[n, m]
