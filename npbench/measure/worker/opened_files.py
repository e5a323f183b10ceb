"""The files that this process has read. If none has changed, a job would come out the same again."""

import contextlib
import os
import sys
from collections.abc import Callable
from typing import Any

# What these go on to read, Python is not told.
_ESCAPES = ("subprocess.", "os.system", "os.posix_spawn", "os.fork", "socket.", "sqlite3.", "ctypes.dlopen")


def watch(listings: bool = False) -> Callable[[], list[str]]:
    """A function that lists the imported modules, their folders, and every file that Python has opened from now on."""
    opened: set[str] = set()
    events = ("open", "os.listdir", "os.scandir") if listings else ("open",)

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event in events and isinstance(arguments[0], str | bytes | os.PathLike):
            opened.add(os.path.abspath(os.fsdecode(arguments[0])))

    def read() -> list[str]:
        modules = {getattr(module, "__file__", None) for module in list(sys.modules.values())}
        # The folders too: a package installed into an earlier one would hide the one that was loaded.
        found = {*opened, *modules, *_libraries(), *sys.path}
        return [file for file in found if isinstance(file, str) and not file.startswith("/proc/self/")]

    sys.addaudithook(note)
    return read


def watch_escapes() -> Callable[[], bool]:
    """A function that says whether anything since now may have read what `watch` cannot see, as h5py does."""
    before, escapes = set(sys.modules), set()

    def note(event: str, _: tuple[Any, ...]) -> None:
        if event.startswith(_ESCAPES):
            escapes.add(event)

    def escaped() -> bool:
        return bool(escapes) or any(
            str(getattr(module, "__file__", "")).endswith(".so")
            for name, module in sys.modules.copy().items()
            if name not in before and name.partition(".")[0] not in ("numpy", *sys.stdlib_module_names)
        )

    sys.addaudithook(note)
    return escaped


def _libraries() -> set[str]:
    """The shared ones that are loaded, such as a BLAS that came apart from NumPy; known on Linux only."""
    with contextlib.suppress(OSError), open("/proc/self/maps", "rb") as maps:
        return {os.fsdecode(line.split(maxsplit=5)[-1].strip()) for line in maps if b".so" in line}
    return set()
