"""Keeping what was computed from a database until that database changes."""

import contextlib
import os
import threading
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, TypeVar

_T = TypeVar("_T")
_KEPT = 16


class Memory:
    def __init__(self, *watched: Path) -> None:
        self._watched, self._lock = watched, threading.Lock()
        self._state: object = None
        self._entries: dict[Hashable, tuple[threading.Lock, list[Any]]] = {}

    def get(self, key: Hashable, compute: Callable[[], _T]) -> _T:
        """Of the threads that ask for one key at once, one computes and the others wait for it."""
        with self._lock:
            if (state := self._current()) != self._state:
                self._state, self._entries = state, {}
            turn, found = self._entries[key] = self._entries.pop(key, (threading.Lock(), []))
            if len(self._entries) > _KEPT:
                del self._entries[next(iter(self._entries))]
        with turn:
            if not found:
                found.append(compute())
            return found[0]

    def _current(self) -> list[tuple[int, int, int]]:
        """Without opening the file: closing it would drop the locks of this process's connections."""
        state = []
        for path in self._watched:
            with contextlib.suppress(FileNotFoundError):
                found = os.stat(path)
                state.append((found.st_ino, found.st_size, found.st_ctime_ns))
        return state
