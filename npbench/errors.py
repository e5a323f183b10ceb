"""The failures that have a meaning of their own, and help with wording them."""

import difflib
from collections.abc import Iterable

_LONGEST_MESSAGE = 1000


class UsageError(Exception):
    """Wrong usage or a bad file. The message is one line with the thing, the cause and the next step."""

    def __str__(self) -> str:
        return shortened(super().__str__())


class Unsupported(Exception):
    """A framework cannot express this kernel faithfully. The message names the construct and its line."""

    #: That line as the compiler holds it, if the refusal is the compiler's.
    place: object = None


class Unavailable(Exception):
    """A framework's package, compiler or device is missing. The message says how to get it."""


def shortened(text: str) -> str:
    """A message that may quote a value of any length. Its start names the thing, and its end the next step."""
    half = _LONGEST_MESSAGE // 2
    return text if len(text) <= _LONGEST_MESSAGE else f"{text[:half]}…{text[-half:]}"


def nearest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    by_lower = {candidate.lower(): candidate for candidate in known}
    matches = difflib.get_close_matches(name.lower(), by_lower, n=1, cutoff=cutoff)
    return by_lower[matches[0]] if matches else None


def suggestion(name: str, known: Iterable[str], otherwise: str = "") -> str:
    """The tail of a message about an unknown name."""
    match = nearest(name, known)
    if match is not None:
        return f'; did you mean "{match}"?'
    return f"; {otherwise}" if otherwise else ""


def one_line(error: BaseException, limit: int = 300) -> str:
    """An exception's type and message, short enough for a table."""
    text = " ".join(str(error).split())
    if len(text) > limit:
        text = text[: limit - 1] + "…"
    return f"{type(error).__name__}: {text}" if text else type(error).__name__
