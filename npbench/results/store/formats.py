"""Telling which format a file has, and bringing it up to date."""

import contextlib
import itertools
import os
import shutil
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from npbench import files
from npbench.errors import UsageError
from npbench.results.store import from_npbench, sql
from npbench.results.store.rows import TABLES

VERSION = 5  # how many migrations there are; also the file's `user_version`


def is_current(db: sqlite3.Connection, found: int) -> bool:
    """Whether the tables of a file of the version `found` can be used as they are."""
    return found == VERSION and not from_npbench.is_stale(db)


def upgrade(db: sqlite3.Connection, path: Path, back_up: bool) -> Path | None:
    """Migrate, and take in what NPBench wrote, in one transaction. Returns the backup, if one was made."""
    backup = None
    with sql.transaction(db, write=True), contextlib.ExitStack() as stack:
        if (found := version(db, path)) < VERSION:
            if not found and (theirs := _npbench_tables(db)):
                backup = stack.enter_context(_backed_up(path)) if back_up else None
                _make_room(db, theirs)
            _migrate(db)
        if from_npbench.is_stale(db):
            from_npbench.rebuild(db)
    return backup


def version(db: sqlite3.Connection, path: Path) -> int:
    """0 for an empty file, and for one of NPBench's. Refuses a file that `upgrade` cannot bring up to date."""
    tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    counting = "SELECT count(*) FROM _sqlite_migrations WHERE migration_set = 'npbench'"
    applied = db.execute(counting).fetchone()[0] if "_sqlite_migrations" in tables else 0
    if not applied:
        if tables and not _npbench_tables(db):
            raise UsageError(
                f"{path}: holds another program's tables, so it is left alone; name another file"
            )
        return 0
    if (newest := max(db.execute("PRAGMA user_version").fetchone()[0], applied)) > VERSION:
        raise UsageError(
            f"{path}: was written by a newer npbench (format {newest}; this one reads up to {VERSION}); "
            "upgrade npbench, or name another file"
        )
    return applied


def _npbench_tables(db: sqlite3.Connection) -> list[str]:
    return [
        table for table, names in from_npbench.COLUMNS.items() if {"id", *names} <= {*sql.columns(db, table)}
    ]


def _make_room(db: sqlite3.Connection, theirs: list[str]) -> None:
    """Move NPBench's tables to where the views expect them, and a user's own out of the way of ours."""
    db.execute(
        "PRAGMA legacy_alter_table = ON"
    )  # A user's views keep reading `results`, and so see new runs.
    for table in (*TABLES, *from_npbench.COLUMNS):
        if sql.columns(db, table):
            db.execute(f"ALTER TABLE {table} RENAME TO {'imported' if table in theirs else 'user'}_{table}")
    db.execute("PRAGMA legacy_alter_table = OFF")


def _migrate(db: sqlite3.Connection) -> None:
    from sqlite_utils import Database  # Late: it imports pandas.

    from npbench.results.store.migrations import MIGRATIONS

    MIGRATIONS.apply(Database(db, execute_plugins=False))
    db.execute(f"PRAGMA user_version = {VERSION}")


@contextlib.contextmanager
def _backed_up(path: Path) -> Iterator[Path]:
    """The name of a copy of the file as it is now, which appears if the block ends without an error."""
    names = (path.with_name(f"{path.name}.bak{number or ''}") for number in itertools.count())
    backup = next(name for name in names if not os.path.lexists(name))
    try:
        with files.replacing(backup) as draft:
            # Through SQLite: copying the file would drop our lock on it, as closing any descriptor does.
            with (
                contextlib.closing(sqlite3.connect(path)) as original,
                contextlib.closing(sqlite3.connect(draft)) as copy,
            ):
                shutil.copymode(path, draft)
                original.backup(copy)
            yield backup
    except OSError as error:
        raise UsageError(
            f"{backup}: {error.strerror}; {path.name} is not migrated without this backup, so name another file"
        ) from None
