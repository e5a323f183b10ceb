"""Cache entries that are rebuilt once a file in them is cut short: loading half a library kills the process."""

import contextlib
import fcntl
import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from npbench import cache


@contextlib.contextmanager
def folder(kind: str, *key: object, compiled: bool = True) -> Iterator[Path]:
    """`cache.folder`, for one process at a time to fill. It is emptied first if a file has shrunk since the last."""
    path = cache.folder(kind, *key, compiled=False)
    # Kept apart, so that an entry with nothing else in it still counts as cold.
    with open(cache.folder("sizes", kind, path.name, compiled=False) / "sizes.json", "a+b") as record:
        fcntl.flock(record, fcntl.LOCK_EX)
        record.seek(0)
        if not _is_whole(record.read(), _sizes(path)):
            _empty(path)
        try:
            yield cache.folder(kind, *key, compiled=compiled)
        finally:
            record.truncate(0)
            record.write(json.dumps(_sizes(path)).encode())


def _is_whole(record: bytes, sizes: dict[str, int]) -> bool:
    try:
        return all(sizes.get(name, size) >= size for name, size in json.loads(record).items())
    except ValueError:
        return False


def _sizes(path: Path) -> dict[str, int]:
    sizes = {}
    for file in path.rglob("*"):
        with contextlib.suppress(FileNotFoundError):  # another process's temporary file
            if file.is_file():
                sizes[str(file.relative_to(path))] = file.stat().st_size
    return sizes


def _empty(path: Path) -> None:
    for part in path.glob("[!.]*"):
        if part.is_dir():
            shutil.rmtree(part, ignore_errors=True)
        else:
            part.unlink(missing_ok=True)
