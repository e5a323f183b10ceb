"""Writing a file so that it is replaced whole or not at all."""

import contextlib
import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A path to write to, with the same suffix, which takes the place of `path` if the block ends without an error."""
    if os.path.exists(path) and not os.path.isfile(path):  # A pipe or a device holds nothing to lose.
        yield Path(path)
        return
    target = Path(os.path.realpath(path))  # A link stays a link.
    draft = target.with_name(f".npbench-{uuid.uuid4().hex[:12]}{Path(path).suffix}")
    try:
        yield draft
        with draft.open("rb") as written:
            os.fsync(written.fileno())  # A network disk may report only now that it is full.
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def write(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Replace the file with `content`; text is written as UTF-8."""
    with replacing(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
