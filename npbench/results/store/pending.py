"""Batches of rows that wait in a folder beside a database that could not take them."""

import contextlib
import json
import uuid
from collections.abc import Iterable
from pathlib import Path

from npbench import files
from npbench.errors import UsageError
from npbench.records import NATIVE
from npbench.results.store.rows import TABLES, Rows, only

# The columns that a batch of an earlier format lacks.
_ADDED: dict[str, dict[str, str | None]] = {
    "cells": {"host": "", "offered": None, "dtype": NATIVE},
    "trials": dict.fromkeys(("metrics", "relative_error", "numpy_relative_error")),
}


def add(folder: Path, rows: Rows) -> None:
    folder.mkdir(exist_ok=True)
    files.write(folder / f"{uuid.uuid4().hex}.json", json.dumps(rows))


def batches(folder: Path) -> dict[Path, Rows]:
    found = {}
    for file in folder.glob("[!.]*.json"):
        try:
            batch = json.loads(file.read_bytes())
            found[file] = only(
                **{table: [_ADDED.get(table, {}) | row for row in batch.get(table, ())] for table in TABLES}
            )
        except FileNotFoundError:  # Another run has just moved it in.
            continue
        except (OSError, ValueError, TypeError, AttributeError) as error:
            raise UsageError(f"{file}: is not a batch of results ({error}); move it elsewhere") from None
    return found


def remove(folder: Path, stored: Iterable[Path]) -> None:
    with contextlib.suppress(OSError):  # A batch that stays adds nothing the next time.
        for file in stored:
            file.unlink(missing_ok=True)
        folder.rmdir()
