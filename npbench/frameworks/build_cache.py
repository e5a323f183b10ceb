"""Cache entries that are rebuilt once a file in them is cut short: loading half a library kills the process."""

import contextlib
import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from npbench import cache, files
from npbench.locks import locked


@contextlib.contextmanager
def folder(kind: str, *key: object, compiled: bool = True) -> Iterator[Path]:
    """`cache.folder`, for one process at a time to fill. It is emptied first if a file has shrunk since the last."""
    path = cache.folder(kind, *key, compiled=False)
    # Kept apart, so that an entry with nothing else in it still counts as cold.
    record = cache.folder("sizes", kind, path.name, compiled=False) / "sizes.json"
    with locked(record.with_name("lock")):
        before, noted = _sizes(path), record.read_bytes() if record.exists() else b""
        if not _is_whole(noted, before):
            empty(path)
            before = _sizes(path)
        try:
            yield cache.folder(kind, *key, compiled=compiled)
        finally:
            after = _sizes(path)
            if compiled and after.keys() - before.keys():
                cache.note_built(path)
            if (sizes := json.dumps(after, sort_keys=True).encode()) != noted:
                files.write(record, sizes)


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


def empty(path: Path) -> None:
    for part in path.glob("[!.]*"):
        if part.is_dir():
            shutil.rmtree(part, ignore_errors=True)
        else:
            part.unlink(missing_ok=True)
