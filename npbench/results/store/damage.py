"""Noticing that a file is damaged before anything is taken from it or added to it."""

import contextlib
import json
import os
import sqlite3
from pathlib import Path

from npbench import cache
from npbench.results.store import sql

_JSON = {
    "runs": ("hardware", "environment", "plan"),
    "hosts": ("hardware", "environment"),
    "cells": ("parameters", "offered"),
    "trials": ("settings", "latency", "metrics", "samples_ns"),
}
JSON_NAMES = {name for names in _JSON.values() for name in names}
# Up to here, checking a file takes no longer than remembering that it was checked.
_ALWAYS_CHECKED_BYTES = 2**20
# Comparing the indexes with the tables takes ten times as long as the rest.
_INDEXES_CHECKED_BYTES = 2**25


class Damaged(sqlite3.DatabaseError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"is damaged ({cause})")


def is_damage(error: sqlite3.Error) -> bool:
    return isinstance(error, Damaged) or "malformed" in str(error) or "Could not decode" in str(error)


def check_length(db: sqlite3.Connection, path: Path) -> None:
    """SQLite misses whole pages, but fills up a part of one with zeros."""
    (page,) = db.execute("PRAGMA page_size").fetchone()
    try:
        rest = path.stat().st_size % page
    except OSError as error:
        raise sqlite3.OperationalError(error.strerror) from None
    if rest:
        raise Damaged(f"cut short: its last page has {rest:,} of {page:,} bytes")


def check_content(db: sqlite3.Connection, path: Path, ours: bool) -> None:
    """This reads the whole file. Unless its tables are `ours`, only their structure is checked."""
    kind = "integrity" if path.stat().st_size <= _INDEXES_CHECKED_BYTES else "quick"
    if (verdict := db.execute(f"PRAGMA {kind}_check(1)").fetchone()[0]) != "ok":
        raise Damaged(" ".join(verdict.removeprefix("*** in database main ***").split()))
    for table, names in _JSON.items() if ours else ():
        if present := [name for name in sql.columns(db, table) if name in names]:
            # The trials of cells that a user has deleted do no harm.
            if table != "trials" and db.execute(f"PRAGMA foreign_key_check({table})").fetchone():
                raise Damaged(f"some {table} belong to rows that it lacks")
            broken = " OR ".join(f"{name} NOT NULL AND NOT json_valid({name})" for name in present)
            if found := db.execute(f"SELECT rowid FROM {table} WHERE {broken}").fetchone():
                raise Damaged(f"row {found[0]} of the table {table} holds text that is not JSON")


def check_rows(rows: list[sql.Selected]) -> None:
    """For what a query has read: a failing disk can spoil a file without leaving a trace in its times."""
    for name in JSON_NAMES.intersection(rows[0]) if rows else ():
        for text in {row[name] for row in rows} - {None}:
            try:
                json.loads(text)
            except (ValueError, TypeError):
                raise Damaged(f"the column {name} holds text that is not JSON") from None


def is_vouched_for(path: Path) -> bool:
    """Whether the file was checked, and only npbench has changed it since."""
    with contextlib.suppress(OSError):
        return _is_large(path) and _note(path).read_bytes() == _state(path)
    return False


def vouch_for(path: Path) -> None:
    with contextlib.suppress(OSError):  # Without a cache, the next command checks it again.
        if _is_large(path):
            _note(path).write_bytes(_state(path))


def _is_large(path: Path) -> bool:
    return path.stat().st_size > _ALWAYS_CHECKED_BYTES


def _note(path: Path) -> Path:
    return cache.entry("databases", os.path.realpath(path)) / "checked"


def _state(path: Path) -> bytes:
    found = path.stat()
    return repr((found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns)).encode()
