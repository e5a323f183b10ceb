"""Class scores from the mean of the words' embeddings. The weights are random: only the cost matters."""

import numpy as np

VOCABULARY = 5000
EMBEDDINGS = np.random.default_rng(1).standard_normal((VOCABULARY, 32), dtype=np.float32)
WEIGHTS = np.random.default_rng(2).standard_normal((32, 4), dtype=np.float32)


def kernel(words: list[str], ids: np.ndarray) -> np.ndarray:
    return EMBEDDINGS[ids].mean(axis=0) @ WEIGHTS
