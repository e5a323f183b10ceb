"""Reading only what a view of the latest cells needs, so that a long history does not slow it."""

import json
from collections.abc import Collection

from npbench import keys
from npbench.records import BASELINE
from npbench.results.store.database import Store
from npbench.results.store.rows import Rows, only

# A cell's age is its run's place in time, with its rowid in the low 36 bits. This is no `WITH` table, because
# SQLite would copy every cell into one, and the way to say that it should not is newer than SQLite 3.34.
_PLACED = """(
    SELECT cells.*, place << 36 | cells.rowid AS age, coalesce(hosts.machine, dated.machine) AS machine,
        coalesce(hosts.numpy, dated.numpy) AS numpy
    FROM cells JOIN dated ON dated.id = cells.run
        LEFT JOIN hosts ON cells.host != '' AND hosts.run = cells.run AND hosts.host = cells.host
    WHERE (:machine IS NULL OR coalesce(hosts.machine, dated.machine) = :machine)
        AND EXISTS (SELECT 1 FROM trials WHERE cell = cells.id)
) AS placed"""
_BY_INDEX = keys.Key("benchmark", "framework")  # These come first, so that SQLite uses its index on them.
_WANTED = f"""
    WITH dated AS (
        SELECT id, machine, numpy, dense_rank() OVER (ORDER BY started) AS place FROM runs
        WHERE :among IS NULL OR id IN (SELECT value FROM json_each(:among))
    ),
    newest AS (
        SELECT max(age) % (1 << 36) AS number FROM {_PLACED} WHERE :run IS NULL
        GROUP BY {", ".join(_BY_INDEX + keys.CELL + keys.WORK + "offered")}
    )
    SELECT number FROM newest
    UNION SELECT rowid FROM cells WHERE run = :run
    UNION SELECT rowid FROM cells
        WHERE framework = :baseline AND (+run, +benchmark) IN (SELECT run, benchmark FROM cells WHERE rowid IN newest)
    UNION SELECT max(age) % (1 << 36) FROM {_PLACED}
        WHERE framework = :baseline AND variant = 'default'
            AND NOT EXISTS (SELECT 1 FROM trials WHERE cell = placed.id AND status != 'ok')
        GROUP BY {", ".join(keys.Key("benchmark", "machine", "numpy") + keys.SAME_WORK)}
    UNION SELECT max(age) % (1 << 36) FROM {_PLACED}
        WHERE (benchmark, framework, version, source) IN (
            SELECT benchmark, framework, version, source FROM cells WHERE (rowid IN newest OR run = :run)
                AND EXISTS (SELECT 1 FROM trials WHERE cell = cells.id AND round = 0 AND cache = 'warm')
        ) AND EXISTS (
            SELECT 1 FROM trials WHERE cell = placed.id AND round = 0 AND cache = 'cold' AND first_call_s NOTNULL
        )
        GROUP BY {", ".join(_BY_INDEX + keys.BUILD)}
"""


def machines(store: Store) -> list[str]:
    """Those that have cells, the one whose run started last first."""
    statement = """
        SELECT coalesce(hosts.machine, runs.machine) AS name FROM runs LEFT JOIN hosts ON hosts.run = runs.id
        WHERE EXISTS (SELECT 1 FROM cells WHERE run = runs.id) GROUP BY name ORDER BY max(started) DESC
    """
    return [row["name"] for row in store.query(statement)]


def read(
    store: Store, run: str | None = None, machine: str | None = None, among: Collection[str] | None = None
) -> Rows:
    """At least each variant's newest cell, or one run's cells, with their baselines and those that compiled them."""
    if store.waiting():  # No query sees the rows that wait beside the file.
        return store.read()
    chosen = "FROM cells WHERE rowid IN (SELECT value FROM json_each(:numbers))"
    queries = {
        "runs": f"SELECT * FROM runs WHERE id IN (SELECT run {chosen})",
        "hosts": f"SELECT * FROM hosts WHERE run IN (SELECT run {chosen})",
        "cells": f"SELECT * {chosen} ORDER BY rowid",
        "trials": f"SELECT {store.trial_columns} FROM trials WHERE cell IN (SELECT id {chosen})",
    }
    with store.snapshot():
        runs = None if among is None else json.dumps(list(among))  # The others are passed over.
        wanted = store.query(_WANTED, {"run": run, "machine": machine, "baseline": BASELINE, "among": runs})
        values = {"numbers": json.dumps([row["number"] for row in wanted])}
        return only(**{table: store.query(query, values) for table, query in queries.items()})
