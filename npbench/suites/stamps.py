"""The last line of a derived port, by which it is recognised once a user has taken it home."""

import re
from dataclasses import dataclass
from pathlib import Path

from npbench import cache

_LINE = "# Derived from {} as {}/{}. The checksum {} shows whether this file has been edited."
_STAMP = re.compile(r"^# Derived from (\S+) as (.+?)/(.+)\. The checksum (\w+) shows .*\n?", re.MULTILINE)


@dataclass(frozen=True)
class Stamp:
    function: str
    framework: str
    variant: str
    checksum: str
    is_edited: bool


def stamped(text: str, function: str, framework: str, variant: str) -> str:
    return f"{text}\n\n{_LINE.format(function, framework, variant, _checksum(text))}\n"


def of_text(text: str) -> Stamp | None:
    if (found := _STAMP.search(text)) is None:
        return None
    rest = text[: found.start()] + text[found.end() :]
    return Stamp(found[1], found[2], found[3], found[4], is_edited=found[4] != _checksum(rest))


def of_file(path: str | Path) -> Stamp | None:
    return of_text(read(path))


def read(path: str | Path) -> str:
    """Without the byte order mark and the line endings that an editor may have given it."""
    return Path(path).read_text("utf-8-sig", "replace")


def _checksum(text: str) -> str:
    return cache.digest(text.rstrip())[:8]
