"""The names under which a user's own functions and manifests are stored.

A name is the same in every checkout of a project, and two files in one database never share one.
"""

import dataclasses
import json
import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from npbench import machine
from npbench.arguments import PathLike, absolute
from npbench.measure.user_file import script_name, split_script
from npbench.measure.work import Request
from npbench.results.store.database import Store
from npbench.suites import source_texts

_EARLIER = """
    SELECT json_extract(plan, '$.known_as', '$.request.script', '$.request.inference.model_path') AS files
    FROM runs WHERE instr(plan, '"script":"') OR instr(plan, '"model_path":')
    GROUP BY files ORDER BY max(started)
"""


@dataclasses.dataclass(frozen=True)
class StandIn(os.PathLike[str]):
    """A script that was written for one call of a function."""

    script: str
    defined_in: str
    arguments: dict[str, str]  # in words

    def __fspath__(self) -> str:
        return self.script


def named(request: Request, db: PathLike, script: PathLike | None = None) -> Request:
    """The request with its `known_as`. `script` is its script as the caller gave it."""
    if not request.files:
        return request
    earlier = list(_earlier(db))
    owners: dict[str, set[Path]] = defaultdict(set)
    for name, file, chosen in earlier:
        owners[name] |= {file} if chosen else set()
    known_as: list[dict[str, Any]] = []
    for text in request.files:
        file, names = _candidates(text, script)
        # A file keeps its name, from whichever folder it is run.
        own = [name for name, other, _ in earlier if other == file and _last(name) == _last(names[0])]
        taken = {one["name"] for one in known_as if one["file"] != str(file)}
        free = (name for name in (*own[::-1], *names) if name not in taken and _may_join(file, owners[name]))
        arguments = script.arguments if isinstance(script, StandIn) else {}
        known_as.append({"name": next(free, names[-1]), "file": str(file), "arguments": arguments})
    return dataclasses.replace(request, known_as=tuple(known_as))


def _candidates(text: str, script: PathLike | None) -> tuple[Path, list[str]]:
    """The file behind a name, and the names that it could have, each with one more folder than the last."""
    if isinstance(script, StandIn):
        file = Path(os.path.realpath(script.defined_in))
        folders, least = file.with_suffix("").parts[1:], 0
    else:
        file = _file(text)
        folders, least = file.parent.parts[1:], _depth(file) if script else 0
    depths = range(least, len(folders) + 1)
    return file, ["/".join([*folders[len(folders) - depth :], script_name(text)]) for depth in depths]


def _may_join(file: Path, owners: set[Path]) -> bool:
    """A file that is not there may have moved, or have been another machine's checkout."""
    return file in owners or all(_are_copies(file, one) for one in owners if os.access(one, os.R_OK))


def _earlier(db: PathLike) -> Iterator[tuple[str, Path, bool]]:
    """The names and files of stored runs, oldest first, and whether `named` chose the name."""
    if os.path.isfile(absolute(db)):
        with Store(db) as store:
            runs = store.query(_EARLIER)
        for known_as, script, manifests in (json.loads(run["files"]) for run in runs):
            for one in known_as or ():
                yield one["name"], Path(one["file"]), True
            for text in () if known_as else filter(None, [script, *(manifests or ())]):
                yield script_name(text), _file(text), False


def _last(name: str) -> str:
    return name.rpartition("/")[2]


def _file(script: str) -> Path:
    return Path(os.path.realpath(split_script(script)[0]))


def _depth(file: Path) -> int:
    """How many folders lie between a file and its project's: its repository, or else the current folder."""
    root = _repository(file) or Path.cwd()
    # The folders of users are no project's, and their names are not for reports.
    if root not in file.parents or root == root.parent or root in Path.home().parents:
        return 0
    return len(file.relative_to(root).parts) - 1


def _repository(file: Path) -> Path | None:
    return next((folder for folder in file.parents if os.path.exists(folder / ".git")), None)


def _are_copies(file: Path, other: Path) -> bool:
    """Whether they are one file in two checkouts. Outside git, only the same text shows that."""
    ours, theirs = _repository(file), _repository(other)
    if ours is None or theirs is None:
        return _texts(file) == _texts(other)
    return file.relative_to(ours) == other.relative_to(theirs) and bool(_marks(ours) & _marks(theirs))


def _texts(file: Path) -> object:
    try:
        return source_texts.texts([file], file.parent) if file.suffix == ".py" else file.read_bytes()
    except OSError:  # Running it will say why.
        return file


def _marks(repository: Path) -> set[str]:
    """What checkouts of one project share. A shallow one lacks the first commit, but knows where it is from."""
    git = ("git", "-C", str(repository))
    origin = machine.ask(*git, "config", "remote.origin.url").removeprefix("file://").removesuffix(".git")
    firsts = machine.ask(*git, "rev-list", "--max-parents=0", "HEAD").split()
    return {str(repository), origin.rstrip("/"), *firsts} - {""}
