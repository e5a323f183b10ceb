"""The two sides of a gate: each a suite folder, a git revision of one, or a Python interpreter."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from npbench import machine
from npbench.errors import UsageError


@dataclass(frozen=True)
class Side:
    suites: tuple[str, ...]
    python: str | None = None


def resolve(text: str, suites: tuple[str, ...], scratch: Path) -> Side:
    """A revision is written `FOLDER@REV`, or plain `REV` for one of the last of `suites` or the current folder."""
    path = os.path.expanduser(text)
    if os.path.isdir(path):
        # The suite that the other side takes a revision of may be named both ways.
        return Side((*(suite for suite in suites if Path(suite).resolve() != Path(path).resolve()), path))
    folder, at, revision = path.partition("@")
    if not (at and os.path.isdir(folder)):
        folder, revision = suites[-1] if suites else ".", text
    git = ("git", "-C", folder)
    if commit := machine.ask(
        *git, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"
    ):
        others = [suite for suite in suites if Path(suite).resolve() != Path(folder).resolve()]
        return Side((*others, str(_check_out(folder, revision, commit, scratch))))
    if python := shutil.which(path):
        return Side(
            suites, os.path.abspath(python)
        )  # Not resolved: a link is what makes it an environment's.
    raise UsageError(f'"{text}" is not a suite folder, a Python interpreter, or a git revision of {folder}')


def _check_out(folder: str, revision: str, commit: str, scratch: Path) -> Path:
    """The folder as it was at `commit`, under its own name. The user's repository is only read."""
    target = scratch / Path(folder).resolve().name
    target.mkdir()
    archive = str(scratch / f"{commit}.tar")
    for command in (
        ["git", "-C", folder, "archive", "-o", archive, commit],
        ["tar", "-xf", archive, "-C", str(target)],
    ):
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise UsageError(f"{folder} at {revision}: {done.stderr.strip()}")
    return target
