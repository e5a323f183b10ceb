"""Guarding Inductor's cache, which trusts any file that exists.

A truncated library there crashes the process that loads it, or makes Inductor give up vector instructions.
"""

import contextlib
import fcntl
import json
import os
import shutil
from pathlib import Path

from npbench import cache

#: The kind of the entries that say which graphs Inductor's cache holds.
GRAPHS = "torch-graphs"


def vouch_for(folder: Path) -> None:
    """Empty `folder` if a file has shrunk since it was last here, and note the sizes of those that it holds."""
    # The lock keeps a second worker from emptying what the first has begun to fill again.
    with open(folder / "sizes.json", "a+b") as record:
        fcntl.flock(record, fcntl.LOCK_EX)
        record.seek(0)
        sizes = _sizes(folder)
        if _damaged(record.read(), sizes):
            for part in [*folder.iterdir(), cache.root() / GRAPHS]:
                shutil.rmtree(part, ignore_errors=True)  # Inductor's files all lie in subfolders.
            sizes = {}
        record.truncate(0)
        record.write(json.dumps(sizes).encode())


def _damaged(record: bytes, sizes: dict[str, int]) -> bool:
    try:
        return any(sizes.get(name, size) < size for name, size in json.loads(record).items())
    except ValueError:  # Nothing says that the files are whole.
        return bool(sizes)


def _sizes(folder: Path) -> dict[str, int]:
    sizes = {}
    for parent, _, names in os.walk(folder):
        for name in names if parent != str(folder) else ():
            with contextlib.suppress(OSError):  # another worker's temporary file
                path = os.path.join(parent, name)
                sizes[path.removeprefix(str(folder))] = os.path.getsize(path)
    return sizes
