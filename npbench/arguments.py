"""The forms that the API's arguments may take, and checks of their values."""

import math
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Protocol

from npbench.errors import UsageError, suggestion

PathLike = str | os.PathLike[str]
Names = str | Iterable[str]
Paths = PathLike | Iterable[PathLike]

DATABASE = "npbench.db"


class Progress(Protocol):
    def __call__(self, done: int, total: int, activity: str) -> None:
        """Hear how many of a run's steps are done, and what it is doing now or has just found."""


class Result(str):
    """An activity that is a cell's first result. It is worth keeping, where the others pass."""


def several(value: Any) -> tuple[Any, ...]:
    """One value or many, as many."""
    if value is None:
        return ()
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)


def texts(value: Paths | None) -> tuple[str, ...]:
    return tuple(map(os.fspath, several(value)))


def absolute(path: PathLike) -> str:
    """So that a run can be resumed from another folder."""
    return os.path.abspath(os.path.expanduser(path))


def output_file(name: PathLike, suffixes: tuple[str, ...], shown: str) -> Path:
    """A file to write, checked before the work that fills it. `shown` is how a refusal lists the suffixes."""
    path = Path(name).expanduser()
    if path.suffix.lower() not in suffixes:
        raise UsageError(f"{path}: the name must end in {shown}")
    if not path.absolute().parent.is_dir():
        raise UsageError(f"{path}: the folder {path.parent} does not exist")
    return path


def given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def one_of(what: str, name: str, known: Iterable[str]) -> str:
    if name not in known:
        raise UsageError(
            f'unknown {what} "{name}"{suggestion(name, known, "choose from " + ", ".join(known))}'
        )
    return name


def positive(what: str, value: float, whole: bool = False) -> float:
    if not isinstance(value, int if whole else int | float) or not 0 < value < math.inf:
        raise UsageError(f"{what} must be a positive {'whole ' * whole}number, not {value!r}")
    return value
