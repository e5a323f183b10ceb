"""The files that this process has read. If none has changed, a job would come out the same again."""

import contextlib
import os
import sys
from collections.abc import Callable
from typing import Any


def watch() -> Callable[[], list[str]]:
    """A function that lists the imported modules, their folders, and every file that Python has opened from now on."""
    opened: set[str] = set()

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and isinstance(arguments[0], str | bytes | os.PathLike):
            opened.add(os.path.abspath(os.fsdecode(arguments[0])))

    def read() -> list[str]:
        modules = {getattr(module, "__file__", None) for module in list(sys.modules.values())}
        # The folders too: a package installed into an earlier one would hide the one that was loaded.
        found = {*opened, *modules, *_libraries(), *sys.path}
        return [file for file in found if isinstance(file, str) and not file.startswith("/proc/self/")]

    sys.addaudithook(note)
    return read


def _libraries() -> set[str]:
    """The shared ones that are loaded, such as a BLAS that came apart from NumPy; known on Linux only."""
    with contextlib.suppress(OSError), open("/proc/self/maps", "rb") as maps:
        return {os.fsdecode(line.split(maxsplit=5)[-1].strip()) for line in maps if b".so" in line}
    return set()
