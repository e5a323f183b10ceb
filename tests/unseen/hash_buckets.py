"""Integer hashing that wraps around, floor division of negative numbers, and a histogram."""

import numpy as np

MULTIPLIER = np.uint32(2654435761)


def initialize(n=200, buckets=13):
    return np.random.default_rng(18).integers(-10_000, 10_000, n, dtype=np.int32), buckets


def kernel(keys, buckets):
    h = keys.astype(np.uint32) * MULTIPLIER
    h ^= h >> 15
    slots = (h % buckets).astype(np.int64)
    return np.bincount(slots, minlength=buckets), keys // 7, keys % 7, keys.sum()
