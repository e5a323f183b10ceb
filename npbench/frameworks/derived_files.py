"""A derived port's text as a file in the cache, from where it is loaded like a written one."""

import os
from pathlib import Path

from npbench import cache, files

# Numba's cache goes by a file's time, and two processes may write the same text at once.
_TIME = 1_000_000_000


def name(text: str) -> str:
    """It becomes that of the module, so it must differ from every other port's."""
    return f"derived_{cache.digest(text)[:8]}.py"


def place(text: str) -> Path:
    """The file that holds `text`. The same text always has the same path and time."""
    path = cache.shared("ports", text) / name(text)
    if not path.is_file() or path.read_bytes() != text.encode():
        with files.replacing(path) as draft:
            draft.write_bytes(text.encode())
            os.utime(draft, (_TIME, _TIME))
    return path
