"""Opening the file safely, writing to it without losing anything, and reading it back."""

import contextlib
import json
import os
import sqlite3
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

from sqlite_utils import Database

from npbench.errors import UsageError, suggestion
from npbench.store.migrations import MIGRATIONS, VERSION
from npbench.store.rows import TABLES, Row, Rows, joined, nothing

_OPEN_WAIT_S = 30
_SAVE_WAIT_S = 2


class Store:
    """One database file. Rows that it cannot take for now wait in the folder `<file>.pending`."""

    def __init__(self, path: str | os.PathLike[str], write: bool = False) -> None:
        self.path = Path(path).expanduser()
        self.pending = self.path.absolute().with_name(f"{self.path.absolute().name}.pending")
        if os.path.isdir(self.path):
            raise UsageError(f"{path}: is a folder, not a database file")
        if not os.path.isdir(self.path.absolute().parent):
            raise UsageError(f"{path}: the folder {self.path.parent} does not exist")
        if not write and not os.path.exists(self.path):
            raise UsageError(f"{path}: no such database; `npbench run` makes one, and --db names another")
        with self._refusing():
            # Readers open it for writing too: a writer that was killed leaves a journal to roll back.
            connection = sqlite3.connect(self.path.absolute(), _OPEN_WAIT_S, check_same_thread=False)
            self.db = Database(connection, execute_plugins=False)
            try:
                self.empty = self._version() == 0
                if write:
                    self._migrate()
            except BaseException:
                self.db.close()
                raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.db.close()

    def begin_run(self, run: Row) -> None:
        """Store a run's row. This is the proof, before anything is timed, that the file can be written."""
        with self._refusing():
            self._insert({"runs": [run]})
        self.db.execute(f"PRAGMA busy_timeout = {_SAVE_WAIT_S * 1000}")

    def save(self, rows: Rows) -> None:
        """One transaction. If the file is locked, the rows wait beside it for the next write."""
        try:
            self._insert(rows)
        except sqlite3.Error as error:
            self.db.execute(
                "PRAGMA busy_timeout = 0"
            )  # Waiting again for every trial would only slow the run.
            try:
                self.pending.mkdir(exist_ok=True)
                draft = self.pending / uuid.uuid4().hex
                draft.write_text(json.dumps(rows), encoding="utf-8")
                draft.replace(draft.with_suffix(".json"))
            except OSError as second:
                raise UsageError(f"{self.path}: {error}, and {self.pending}: {second.strerror}") from error

    def finish(self) -> str | None:
        """Try once more to store what is waiting; if that fails, a note for the user."""
        if self._waiting():
            self.db.execute(f"PRAGMA busy_timeout = {5 * _SAVE_WAIT_S * 1000}")
            try:
                self._insert({})
            except sqlite3.Error as error:
                return (
                    f"{self.path}: {error}; the results are safe in {self.pending}: reports include them, "
                    "and the next run moves them in"
                )
        return None

    def resolve_run(self, name: str) -> str:
        """The id of the run with this id or start of one, of the newest with this label, or of the `last`."""
        runs = self.runs()
        for matches in (
            [run for run in runs if name in (run["id"], run["label"])] or (runs if name == "last" else []),
            [run for run in runs if len(name) >= 4 and run["id"].startswith(name)],
        ):
            if matches:
                return matches[-1]["id"]
        known = [text for run in runs for text in (run["id"], run["label"]) if text]
        raise UsageError(
            f'{self.path}: has no run "{name}"{suggestion(name, known, "see `npbench list runs`")}'
        )

    def runs(self) -> list[Row]:
        with self._refusing():
            return [] if self.empty else list(self.db.query("SELECT * FROM runs ORDER BY started"))

    def read(self, **equal: Any) -> Rows:
        """The cells whose columns have these values, with their runs and trials but without raw samples."""
        if self.empty:
            return nothing()
        where = " AND ".join([f"cells.{column} = :{column}" for column in equal] or ["1"])
        columns = ", ".join(
            f"trials.{name}" for name in self.db.table("trials").columns_dict if name != "samples_ns"
        )
        queries = {
            "runs": f"SELECT * FROM runs WHERE id IN (SELECT run FROM cells WHERE {where})",
            "cells": f"SELECT * FROM cells WHERE {where} ORDER BY rowid",
            "trials": f"SELECT {columns} FROM cells JOIN trials ON trials.cell = cells.id WHERE {where}",
        }
        waiting = [
            batch
            for batch in self._waiting().values()
            if all(cell[key] == value for cell in batch["cells"] for key, value in equal.items())
        ]
        with self._refusing(), self.db.atomic():
            stored = {table: list(self.db.query(query, equal)) for table, query in queries.items()}
        return joined(stored, *waiting, {"runs": self.runs() if waiting else []})

    def _version(self) -> int:
        with self.db.atomic():  # Another run may be creating the file just now.
            version = max(
                self.db.execute("PRAGMA user_version").fetchone()[0], len(MIGRATIONS.applied(self.db))
            )
            tables, applied = self.db.table_names(), MIGRATIONS.applied(self.db)
        if version > VERSION:
            raise UsageError(
                f"{self.path}: was written by a newer npbench (format {version}; this one reads up to {VERSION}); "
                "upgrade npbench, or name another file with --db"
            )
        if tables and not applied:
            whose = "NPBench's own format" if "results" in tables else "another program's tables"
            raise UsageError(f"{self.path}: holds {whose}, so it is left alone; name another file with --db")
        return version

    def _migrate(self) -> None:
        if (verdict := self.db.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise sqlite3.DatabaseError(f"is corrupt ({' '.join(verdict.split())})")
        if MIGRATIONS.pending(self.db):
            with self._transaction():
                MIGRATIONS.apply(self.db)
                self.db.execute(f"PRAGMA user_version = {VERSION}")
        self.empty = False

    def _insert(self, rows: Rows) -> None:
        waiting = self._waiting()
        with self._transaction():
            for table, batch in joined(*waiting.values(), rows).items():
                if batch:
                    self.db.table(table).insert_all(batch, ignore=True)
        for file in waiting:
            file.unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            self.pending.rmdir()

    def _waiting(self) -> dict[Path, Rows]:
        found = {}
        for file in self.pending.glob("*.json"):
            with contextlib.suppress(FileNotFoundError):  # Another run has just moved it in.
                batch = json.loads(file.read_bytes())
                found[file] = {table: batch.get(table, []) for table in TABLES}
        return found

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[None]:
        # A deferred one would fail at once, without waiting, if another writer came between its read and write.
        self.db.conn.execute("BEGIN IMMEDIATE")
        try:
            yield
            self.db.conn.commit()
        except BaseException:
            self.db.conn.rollback()
            raise

    @contextlib.contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            locked = "locked" in str(error)
            step = "close the program that holds it" if locked else "name another file with --db"
            raise UsageError(f"{self.path}: {error}; {step}") from None
