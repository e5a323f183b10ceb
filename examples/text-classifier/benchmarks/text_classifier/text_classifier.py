"""One request, both as words and as their ids in the vocabulary."""

import numpy as np


def initialize(tokens: int) -> tuple[list[str], np.ndarray]:
    ids = np.random.default_rng(42).integers(0, 5000, tokens)
    return [f"word{number}" for number in ids], ids
