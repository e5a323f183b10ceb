"""The session looks the words up itself, so every call converts Python strings."""

import numpy as np

from .model import session

SESSION = session(takes_words=True)


def kernel(words: list[str], ids: np.ndarray) -> np.ndarray:
    return SESSION.run(None, {"words": words})[0]
