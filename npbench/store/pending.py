"""Batches of rows that wait in a folder beside a database that could not take them."""

import contextlib
import json
import uuid
from collections.abc import Iterable
from pathlib import Path

from npbench.errors import UsageError
from npbench.store.rows import TABLES, Rows

# The columns that a batch of format 1 lacks.
_ADDED = {"cells": {"host": ""}, "trials": {"metrics": None}}


def add(folder: Path, rows: Rows) -> None:
    folder.mkdir(exist_ok=True)
    draft = folder / uuid.uuid4().hex
    draft.write_text(json.dumps(rows), encoding="utf-8")
    draft.replace(draft.with_suffix(".json"))


def batches(folder: Path) -> dict[Path, Rows]:
    found = {}
    for file in folder.glob("[!.]*.json"):
        try:
            batch = json.loads(file.read_bytes())
            found[file] = {
                table: [_ADDED.get(table, {}) | row for row in batch.get(table, ())] for table in TABLES
            }
        except FileNotFoundError:  # Another run has just moved it in.
            continue
        except (OSError, ValueError, TypeError, AttributeError) as error:
            raise UsageError(f"{file}: is not a batch of results ({error}); move it elsewhere") from None
    return found


def remove(folder: Path, files: Iterable[Path]) -> None:
    with contextlib.suppress(OSError):  # A batch that stays adds nothing the next time.
        for file in files:
            file.unlink(missing_ok=True)
        folder.rmdir()
