"""The caller has looked the words up already."""

import numpy as np

from .model import session

SESSION = session(takes_words=False)


def kernel(words: list[str], ids: np.ndarray) -> np.ndarray:
    return SESSION.run(None, {"ids": ids})[0]
