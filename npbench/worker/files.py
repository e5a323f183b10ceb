"""The files that this process has read. If none has changed, a job would come out the same again."""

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
        return [file for file in {*opened, *modules, *sys.path} if isinstance(file, str)]

    sys.addaudithook(note)
    return read
