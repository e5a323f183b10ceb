"""Logits of T tokens over V words, spread so that probabilities span several orders of magnitude."""

import numpy as np


def initialize(T: int, V: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    logits = rng.standard_normal((T, V), dtype=np.float32)
    logits *= 2.0
    targets = rng.integers(0, V, T)
    return logits, targets
