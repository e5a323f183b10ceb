"""The same call as `ids`, from a caller that keeps an object for every token that it has seen."""

import numpy as np

from .model import session

SESSION = session(takes_words=False)


class Token:
    def __init__(self, text: str, place: int) -> None:
        self.text, self.place = text, place


SEEN: list[list[Token]] = []


def kernel(words: list[str], ids: np.ndarray) -> np.ndarray:
    # Each object is one more for every full collection to visit.
    SEEN.append([Token(text, place) for place, text in enumerate(words)])
    return SESSION.run(None, {"ids": ids})[0]
