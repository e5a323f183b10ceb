"""Storing a push whole, or refusing it whole."""

import json
import sqlite3
import tempfile
import threading
import time
from pathlib import Path
from typing import Any

import pydantic
import pydantic_core

from npbench.errors import one_line
from npbench.regress.history import history
from npbench.regress.options import HistoryOptions
from npbench.results import queries
from npbench.results.store import damage, from_npbench, merging, rows
from npbench.results.store.database import Store
from npbench.share.service import answers, schemas

_CLOCK_ERROR_S = 86_400
_DEEPEST = 32
_OWNERS = {"hosts": ("run", "runs"), "cells": ("run", "runs"), "trials": ("cell", "cells")}
_VERSIONS = {
    "extra_forbidden": "; upgrade the server's npbench",
    "missing": "; is the client's npbench older?",
}


class Rejected(Exception):
    """The upload is at fault."""


class Intake:
    def __init__(self, db: Path) -> None:
        self._db = db
        self._turn = threading.Lock()  # Only one upload at a time takes up the memory of its rows.

    def take(self, body: bytes | bytearray) -> dict[str, int]:
        """How many runs, cells and trials were new."""
        with self._turn:
            pushed = _parsed(body)
            _check(pushed)
            _rehearse(pushed)
            with Store(self._db, write=True) as store:
                _check_against(store, pushed)
                added = store.add(pushed)
        return {table: added[table] for table in merging.COUNTED}


def described(error: Any) -> str:
    """The first fault that pydantic found."""
    return f"{'.'.join(map(str, error['loc'])) or 'the body'}: {error['msg']}"


def _parsed(body: bytes | bytearray) -> rows.Rows:
    try:
        return rows.only(**schemas.Upload.model_validate_json(body).model_dump())
    except pydantic.ValidationError as error:
        first = error.errors(include_input=False)[0]
        raise Rejected(
            described(first) + _VERSIONS.get(first["type"], "") * (len(first["loc"]) > 1)
        ) from None


def _check(pushed: rows.Rows) -> None:
    tables = rows.by_table(pushed)
    ids = {table: {row["id"] for row in batch} for table, batch in tables.items()}
    for table, batch in tables.items():
        if len(ids[table]) < len(batch):
            raise Rejected(f"{table}: two rows have one id")
        if table in _OWNERS:
            column, owners = _OWNERS[table]
            if stray := {row[column] for row in batch} - ids[owners]:
                raise Rejected(f"{table}: the {column} {min(stray)} is not in the upload")
        for name in damage.JSON_NAMES.intersection(batch[0] if batch else ()):
            for text in {row[name] for row in batch} - {None}:
                _check_json(text, table, name)
    if not pushed["trials"]:
        raise Rejected("it holds no trial")
    if any(cell["origin"] == from_npbench.ORIGIN for cell in pushed["cells"]):
        raise Rejected("cells: those of NPBench can only be taken in with `npbench merge`")
    if any(trial["median_s"] is not None and not 0 < trial["median_s"] < 1e9 for trial in pushed["trials"]):
        raise Rejected("trials: a median_s is no time")
    for run in pushed["runs"]:
        if not run["started"] < time.time() + _CLOCK_ERROR_S:  # It would hide all the runs that follow it.
            raise Rejected(
                f"run {run['id']} is dated in the future; set the clock, and push others with --run"
            )


def _check_json(text: str, table: str, name: str) -> None:
    try:
        value = pydantic_core.from_json(text, allow_inf_nan=False)
    except ValueError as error:
        raise Rejected(f"{table}: a {name} is not JSON: {error}") from None
    if name == "samples_ns":
        if type(value) is not list or not set(map(type, value)) <= {int, float} or min(value, default=0) < 0:
            raise Rejected(f"{table}: a {name} is no list of times")
    elif type(value) is not dict or _depth(value) > _DEEPEST:
        raise Rejected(f"{table}: a {name} is no object of up to {_DEEPEST} levels")


def _depth(value: Any) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)


def _rehearse(pushed: rows.Rows) -> None:
    """Show the rows from a database of their own. One that cannot be shown would spoil the server for everyone."""
    with tempfile.TemporaryDirectory(prefix="npbench-") as folder:
        db = Path(folder, "upload.db")
        try:
            with Store(db, write=True) as store:
                store.add(pushed)
            queries.list_runs(db)
            history(HistoryOptions(db=db))
            answers.page_of(db)
        except Exception as error:
            if isinstance(error, OSError) or isinstance(
                error.__context__, sqlite3.Error
            ):  # the server's disk
                raise
            raise Rejected(
                f"its rows cannot be read ({one_line(error)}); is the client's npbench newer?"
            ) from None


def _check_against(store: Store, pushed: rows.Rows) -> None:
    """A known id must stand for the same thing, or trials would join a stranger's cell."""
    tables = rows.by_table(pushed)
    for table, column in (("runs", "machine"), ("cells", "run"), ("trials", "cell")):
        ours = {row["id"]: row[column] for row in tables[table]}
        statement = f"SELECT id, {column} FROM {table} WHERE id IN (SELECT value FROM json_each(?))"
        for row in store.query(statement, [json.dumps(list(ours))]):
            if row[column] != ours[row["id"]]:
                raise Rejected(f"{table}: the server has the id {row['id']} with another {column}")
