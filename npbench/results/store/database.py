"""Opening the file safely, writing to it without losing anything, and reading it back."""

import contextlib
import functools
import os
import sqlite3
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

from npbench.errors import UsageError, suggestion
from npbench.records import GATE
from npbench.results.store import damage, formats, pending, sql
from npbench.results.store.rows import Rows, RunRow, by_table, joined, only

_OPEN_WAIT_S = 30
_SAVE_WAIT_S = 2


class Store:
    """One database file. Rows that it cannot take for now wait in the folder `<file>.pending`.

    A reader never alters the file: where it is not in today's format, the reader sees a migrated copy.
    """

    def __init__(self, path: str | os.PathLike[str], write: bool = False) -> None:
        self.path = Path(os.path.expanduser(path))
        self.pending = Path(f"{self.path.absolute()}.pending")
        self.backup: Path | None = None
        if os.path.isdir(self.path):
            raise UsageError(f"{path}: is a folder, not a database file")
        if not os.path.isdir(self.path.absolute().parent):
            raise UsageError(f"{path}: the folder {self.path.parent} does not exist")
        if not write and not os.path.exists(self.path):
            raise UsageError(f"{path}: no such database; `npbench run` makes one, and --db names another")
        with self._refusing():
            # Readers open it for writing too: a writer that was killed leaves a journal to roll back.
            self.connection = _connect(self.path.absolute())
            try:
                self._bring_up_to_date(write)
            except BaseException:
                self.connection.close()
                raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.connection.close()

    def begin_run(self, run: RunRow) -> None:
        """Store a run's row. This is the proof, before anything is timed, that the file can be written."""
        self.add(only(runs=[run]))
        self._wait_for_locks(_SAVE_WAIT_S)

    def add(self, rows: Rows) -> Counter[str]:
        """All of these rows or none, now. Counts the new ones by table."""
        with self._refusing():
            return self._insert(rows)

    def save(self, rows: Rows) -> None:
        """One transaction. If the file is locked, the rows wait beside it for the next write."""
        try:
            self._insert(rows)
        except sqlite3.Error as error:
            self._wait_for_locks(0)  # Waiting again for every trial would only slow the run.
            try:
                pending.add(self.pending, rows)
            except OSError as second:
                raise UsageError(f"{self.path}: {error}, and {self.pending}: {second.strerror}") from error

    def finish(self) -> str | None:
        """Try once more to store what is waiting. Returns what a writer's user should hear, if anything."""
        notes = [f"{self.path}: migrated from NPBench's format; the original is {self.backup}"] * bool(
            self.backup
        )
        if self.waiting():
            self._wait_for_locks(5 * _SAVE_WAIT_S)
            try:
                self._insert(only())
            except sqlite3.Error as error:
                notes.append(
                    f"{self.path}: {error}; the results are safe in {self.pending}: reports include them, "
                    "and the next run moves them in"
                )
        return "\n".join(notes) or None

    def resolve_run(self, name: str) -> str:
        """The id of the run with this id or start of one, of the newest with this label, or of the `last`."""
        runs = self.query("SELECT id, label FROM runs ORDER BY started")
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

    def runs(self) -> list[RunRow]:
        return only(runs=self.query("SELECT * FROM runs ORDER BY started"))["runs"]

    def read(self, **equal: Any) -> Rows:
        """The cells whose columns have these values, with their runs and trials but without raw samples."""
        waiting = [
            batch for batch in self.waiting() if all(equal.items() <= c.items() for c in batch["cells"])
        ]
        with self.snapshot():
            stored = self._read(equal)
            ids = {cell["run"] for batch in waiting for cell in batch["cells"]}
            runs = [run for one in ids for run in self.query("SELECT * FROM runs WHERE id = ?", [one])]
        return joined(stored, *waiting, only(runs=runs)) if waiting else stored

    def newest_valid(self, machine: str, numpy: str, **equal: Any) -> Rows:
        """Of the cells that `read` would give, the newest valid one of this machine and NumPy, if there is one."""
        newest = f"""
            SELECT cells.id FROM cells JOIN runs ON runs.id = cells.run
            WHERE {_condition(equal)} AND host = '' AND machine = :machine AND numpy = :numpy
                AND json_extract(plan, '$.{GATE}') IS NULL
                AND (SELECT min(status = 'ok') FROM trials WHERE cell = cells.id)
            ORDER BY started DESC LIMIT 1
        """
        with self.snapshot():
            found = self.query(newest, equal | {"machine": machine, "numpy": numpy})
            return self._read(found[0] if found else {"id": None})

    def waiting(self) -> list[Rows]:
        """The batches beside the file, which no query sees."""
        return list(pending.batches(self.pending).values())

    def query(self, statement: str, values: sql.Values = ()) -> list[sql.Selected]:
        with self._refusing():
            found = list(sql.query(self.connection, statement, values))
            damage.check_rows(found)
            return found

    @contextlib.contextmanager
    def snapshot(self, write: bool = False) -> Iterator[None]:
        """One transaction, in which SQLite's errors are the user's to hear about."""
        with self._refusing(), sql.transaction(self.connection, write):
            yield

    @functools.cached_property
    def trial_columns(self) -> str:
        """For a query that does without the raw samples."""
        with self._refusing():
            names = sql.columns(self.connection, "trials")
        return ", ".join(f"trials.{name}" for name in names if name != "samples_ns")

    def _read(self, equal: dict[str, Any]) -> Rows:
        chosen = f"FROM cells WHERE {_condition(equal)}"
        trials = f"WHERE cell IN (SELECT id {chosen})" if equal else ""
        queries = {
            "runs": f"SELECT * FROM runs WHERE id IN (SELECT run {chosen})",
            "hosts": f"SELECT * FROM hosts WHERE run IN (SELECT run {chosen})",
            "cells": f"SELECT * {chosen} ORDER BY rowid",
            "trials": f"SELECT {self.trial_columns} FROM trials {trials}",
        }
        return only(**{table: self.query(query, equal) for table, query in queries.items()})

    def _bring_up_to_date(self, write: bool) -> None:
        with contextlib.ExitStack() as stack:
            stack.enter_context(sql.transaction(self.connection))  # Another run may be creating it just now.
            version = formats.version(self.connection, self.path)
            damage.check_length(self.connection, self.path)
            if not damage.is_vouched_for(self.path):
                damage.check_content(self.connection, self.path, ours=version > 0)
                damage.vouch_for(self.path)
            current = formats.is_current(self.connection, version)
            if not current and not write:
                copy = _connect("")  # a temporary file
                self.connection.backup(copy)
                stack.close()
                self.connection.close()
                self.connection = copy
        if not current:
            self.backup = formats.upgrade(self.connection, self.path, back_up=write)

    def _insert(self, rows: Rows) -> Counter[str]:
        added: Counter[str] = Counter()
        with sql.transaction(self.connection, write=True):
            damage.check_length(self.connection, self.path)
            sound = damage.is_vouched_for(self.path)
            waiting = pending.batches(self.pending)
            for table, batch in by_table(joined(*waiting.values(), rows)).items():
                if batch:
                    added[table] = sql.insert(self.connection, table, batch)
        if sound:
            damage.vouch_for(self.path)
        pending.remove(self.pending, waiting)
        return added

    def _wait_for_locks(self, seconds: int) -> None:
        self.connection.execute(f"PRAGMA busy_timeout = {seconds * 1000}")

    @contextlib.contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            try:
                yield
            except UnicodeDecodeError:  # SQLite's message quotes the bytes that it could not parse.
                raise damage.Damaged("it holds text that is not UTF-8") from None
        except sqlite3.Error as error:
            raise UsageError(
                f"{self.path}: {' '.join(str(error).split())[:200]}; {_next_step(error)}"
            ) from None


def _next_step(error: sqlite3.Error) -> str:
    if damage.is_damage(error):
        return "restore a copy of it, or save what is left with the `.recover` command of sqlite3"
    if "locked" in str(error):
        return "close the program that holds it"
    return f"{'make room on its disk, or ' * ('disk' in str(error))}name another file"


def _connect(path: Path | str) -> sqlite3.Connection:
    return sqlite3.connect(path, _OPEN_WAIT_S, isolation_level=None, check_same_thread=False)


def _condition(equal: dict[str, Any]) -> str:
    return " AND ".join([f"cells.{column} = :{column}" for column in equal] or ["1"])
