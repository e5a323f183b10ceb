"""Results that hold for as long as none of the files behind them has changed."""

import contextlib
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from npbench import machine
from npbench.files import write

_SHELL_STATE = ("_", "PWD", "OLDPWD", "SHLVL")

Signatures = dict[str, list[int] | None]


def variables() -> list[tuple[str, str]]:
    """For a cache key: a worker may read any of them."""
    return sorted(item for item in machine.environ().items() if item[0] not in _SHELL_STATE)


def signatures(files: Iterable[str]) -> Signatures:
    """What changes whenever a file does; None for one that is absent."""
    found: Signatures = dict.fromkeys(files)
    for file in found:
        with contextlib.suppress(OSError):
            status = os.stat(file)
            found[file] = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    return found


def settled(files: Signatures, since_ns: int) -> bool:
    """Whether none has changed since a job began. Otherwise the job may have read it as it was before."""
    return all(found is None or found[2] < since_ns for found in files.values())


def recall(manifest: Path) -> dict[str, Any] | None:
    """What `note` was given, unless a file has changed or the manifest is damaged."""
    try:
        recorded = json.loads(manifest.read_bytes())
        return recorded["result"] if recorded["files"] == signatures(recorded["files"]) else None
    except (OSError, ValueError, KeyError):
        return None


def note(manifest: Path, files: Signatures, result: dict[str, Any]) -> None:
    write(manifest, json.dumps({"files": files, "result": result}))
