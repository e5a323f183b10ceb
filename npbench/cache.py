"""Folders for generated and compiled code, under the user's cache folder and bounded in size."""

import hashlib
import os
import platform
import shutil
import sys
import time
from contextlib import suppress
from pathlib import Path

from npbench.machine import cpu_identity

LIMIT_BYTES = 4 * 2**30
_IN_USE_SECONDS = 24 * 3600
_MARKER = ".npbench-entry"

_found: dict[Path, bool] = {}


def root() -> Path:
    if override := os.environ.get("NPBENCH_CACHE"):
        return Path(override).absolute()
    import platformdirs  # Workers always get NPBENCH_CACHE, so they need not have this package.

    return platformdirs.user_cache_path("npbench")


def digest(*parts: object) -> str:
    """A short hash of values whose `repr` is complete and stable: text, bytes, numbers and tuples of them."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


def folder(kind: str, *key: object, compiled: bool = True) -> Path:
    """The folder for what `key` determines on this CPU, Python and NumPy; created if need be.

    Pass `compiled=False` for a folder whose content saves no time, so that it does not count in `state`.
    """
    import numpy

    path = entry(kind, key, sys.version, numpy.__version__)
    if compiled:
        _found.setdefault(path, any(file.name != _MARKER for file in path.iterdir()))
    return path


def entry(kind: str, *key: object) -> Path:
    """The folder for what `key` alone determines on this CPU, created if need be and marked as in use."""
    return shared(kind, key, cpu_identity(), platform.system())


def shared(kind: str, *key: object) -> Path:
    """The folder for what `key` determines on any machine, such as a download; otherwise like `entry`."""
    path = root() / kind / digest(*key)
    path.mkdir(parents=True, exist_ok=True)
    (path / _MARKER).touch()
    return path


def note_built(path: Path) -> None:
    """Whatever this `folder` held, it was not what this process needed."""
    _found[path] = False


def state() -> str:
    """Whether this process found compiled code: `warm`, `cold`, or `none` if it looked for none."""
    if not _found:
        return "none"
    return "warm" if all(_found.values()) else "cold"


def entries() -> list[tuple[float, int, Path]]:
    """Each entry's time of last use, bytes and folder, the oldest first."""
    found = []
    for marker in root().glob(f"*/*/{_MARKER}"):
        with suppress(OSError):  # another run is pruning
            size = sum(file.lstat().st_size for file in marker.parent.rglob("*"))
            found.append((marker.stat().st_mtime, size, marker.parent))
    return sorted(found)


def clear() -> None:
    """Remove every entry, and nothing else that the folder may hold."""
    for _, _, path in entries():
        shutil.rmtree(path, ignore_errors=True)


def prune() -> None:
    """Once an hour, remove the oldest entries until the rest fit. Another run may be using the last day's."""
    stamp = root() / ".pruned"
    if not root().is_dir() or (stamp.exists() and time.time() - stamp.stat().st_mtime < 3600):
        return
    stamp.touch()
    found = entries()
    total = sum(size for _, size, _ in found)
    for used, size, path in found:
        if total <= LIMIT_BYTES or time.time() - used < _IN_USE_SECONDS:
            break
        shutil.rmtree(path, ignore_errors=True)
        total -= size
