"""Taking the folders, users and hosts of whoever measured out of what is made to be published."""

import json
import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import Any

from npbench.results.series import Series
from npbench.results.store.rows import RunRow
from npbench.results.summaries import Summary

_SPACE = "\0"  # stands for a space inside a path that is known to have one
_PART = r"[^\s/'\"`<>|:;,=()\[\]{}\\]+"
# A slash starts a path unless it divides, closes a tag or goes on from a URL or a relative path.
_START = r"(?<![\w/.…~)\]}<*])|(?<=-[BILo])|(?<=file://)|(?<=\\[nt])|(?=/home/|/Users/)"
_QUOTED = re.compile(r"""(?<=')/[^'\n]*/[^'\n]*(?=')|(?<=")/[^"\n]*/[^"\n]*(?=")""")
_HOME = re.compile(rf"/(?:home|Users)/({_PART})")
_ADDRESS = re.compile(r"\b(?:tcp|tls|ucx|inproc)://[^\s,;]*[^\s,;:.]")
_STRING_OR_COMMENT = re.compile(r"""#.*|"{3}[\s\S]*?"{3}|'{3}[\s\S]*?'{3}|"[^"\n]*"|'[^'\n]*'""")
# Of a cell or a series. In the others, a host's name could only be a chance match.
_MESSAGES = ("reason", "warnings", "settings", "changes")


class Veil:
    """`/home/ann/lab/x.py` becomes `…/x.py`. Paths that differ stay different, so that no two rows become one."""

    def __init__(self, places: Iterable[RunRow] = ()) -> None:
        folders, hosts = {str(Path.home()), str(Path.cwd())}, set()
        for place in places:
            plan = json.loads(place["plan"] or "{}")
            folders |= {plan.get("home", ""), *(root["folder"] for root in plan.get("sources", ()))}
            folders.update(plan.get("request", {}).get("suites", ()))
            hosts |= {json.loads(place["environment"] or "{}").get("host", ""), str(place.get("host", ""))}
        parents = {str(one) for folder in folders for one in (Path(folder), *Path(folder).parents)}
        self._spaced = sorted((folder for folder in parents if " " in folder), key=len, reverse=True)
        # Whatever comes before one of these, such as a compiler's colour code, it is a path.
        known = "".join(f"|(?={re.escape(self._joined(one))})" for one in parents if one.count("/") == 2)
        self._path = re.compile(rf"(?:{_START}{known})/{_PART}(?:/+{_PART})+/?")
        self._users = _any_of({Path.home().name, *_HOME.findall(" ".join(map(self._joined, folders)))})
        self._hosts = _any_of({*hosts, *(host.partition(".")[0] for host in hosts)}, r"\w.…/-")
        self._shown: dict[str, dict[str, int]] = {}

    def cells(self, cells: Iterable[Summary]) -> list[Summary]:
        """Copies, without what the workers printed."""
        return [self.values(cell | {"output": ""}) for cell in cells]

    def series(self, series: Series) -> Series:
        """A copy. Of its points, which may be a million, only a label or a version could show a path."""
        points = [
            self.values(point) if "/" in f"{point['label']}{point['version']}" else point
            for point in series["points"]
        ]
        return self.values(series | {"points": []}) | {"points": points}

    def values(self, value: Any, message: bool = False) -> Any:
        """A copy of plain JSON."""
        if isinstance(value, str):
            return self._hosts.sub("…", _ADDRESS.sub("…", self.text(value))) if message else self.text(value)
        if isinstance(value, dict):
            return {name: self.values(item, message or name in _MESSAGES) for name, item in value.items()}
        return [self.values(item, message) for item in value] if isinstance(value, list) else value

    def text(self, text: str) -> str:
        if "/" not in text:
            return text
        text = _QUOTED.sub(lambda path: path[0].replace(" ", _SPACE), self._joined(text))
        return self._path.sub(lambda path: self._shortened(path[0]), text).replace(_SPACE, " ")

    def source(self, text: str) -> str:
        """A program, in which any other slash is a division."""
        return _STRING_OR_COMMENT.sub(lambda part: self.text(part[0]), text)

    def relative(self, path: str, home: str) -> str:
        """What to type for an absolute path: its way from the folder `home`, or else only its last name."""
        whole = PurePosixPath(path)
        inside = str(whole.relative_to(home)) if home not in ("", "/") and whole.is_relative_to(home) else ""
        if inside and not self._users.search(self._joined(inside)):
            return inside
        return self._users.sub("user", self._joined(path).rstrip("/").rpartition("/")[2]).replace(_SPACE, " ")

    def _joined(self, text: str) -> str:
        for folder in self._spaced:
            text = text.replace(folder, folder.replace(" ", _SPACE))
        return text

    def _shortened(self, path: str) -> str:
        last = "" if _HOME.fullmatch(path.rstrip("/.")) else self._users.sub("…", PurePosixPath(path).name)
        alike = self._shown.setdefault(last, {})
        number = alike.setdefault(path, len(alike) + 1)
        return f"…{number if number > 1 else ''}/{last}"


def _any_of(names: set[str], inside: str = "A-Za-z0-9") -> re.Pattern[str]:
    """Finds these names, but not inside a longer one."""
    listed = "|".join(map(re.escape, sorted(filter(None, names), key=len, reverse=True))) or "(?!)"
    return re.compile(rf"(?<![{inside}])(?:{listed})(?![A-Za-z0-9])")
