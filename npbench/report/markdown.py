"""Markdown in which users' text stays text, on GitHub too."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
# An underscore within a word is no markup, and is in most benchmarks' names.
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])")
# GitHub finds @mentions, #references, addresses and :emoji: in the rendered text, where a backslash is gone.
_LINKED = re.compile(r"(?<=[@#:])(?=\S)|(?<=www)(?=\.)|(?<=\bGH-)(?=\d)", re.IGNORECASE)
_WORD_JOINER = "\u2060"


def escape(value: Any) -> str:
    """A value as one line of plain text, for a table's cell or the inside of a sentence."""
    text = _CONTROLS.sub("?", " ".join(str("" if value is None else value).split()))
    return _MARKUP.sub(r"\\\g<0>", _LINKED.sub(_WORD_JOINER, text)).translate(_ENTITIES)


def table(headings: Sequence[str], rows: Iterable[Sequence[Any]], right: Sequence[str] = ()) -> list[str]:
    """The lines of a table: two for its head, then one a row. Everything in it is escaped."""
    rule = "|" + "".join("--:|" if name in right else "---|" for name in headings)
    return [_line(headings), rule, *map(_line, rows)]


def _line(values: Sequence[Any]) -> str:
    return f"| {' | '.join(map(escape, values))} |"
