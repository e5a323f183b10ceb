"""Copying what one database holds into another."""

import itertools
from collections import Counter

from npbench.results.store import from_npbench, sql
from npbench.results.store.database import Store
from npbench.results.store.rows import by_table

COUNTED = ("runs", "cells", "trials")
_OURS = f"FROM cells WHERE origin IS NOT '{from_npbench.ORIGIN}'"
_THEIRS = f"FROM cells WHERE origin = '{from_npbench.ORIGIN}'"
# What was made of NPBench's rows is left out: those rows travel, and it is made again.
_COPIED = {
    "runs": f"FROM runs WHERE id NOT IN (SELECT run {_THEIRS})",
    "hosts": "FROM hosts",
    "sources": "FROM sources",
    "cells": _OURS,
    "trials": f"FROM trials WHERE cell NOT IN (SELECT id {_THEIRS})",
}


def copy(source: Store, target: Store) -> Counter[str]:
    """Add what `target` lacks, and count it by table. Call this in a writing snapshot of `target`."""
    before, waiting = _sizes(target), source.waiting()
    with sql.transaction(source.connection):
        for table, chosen in _COPIED.items():
            stored = sql.query(source.connection, f"SELECT * {chosen} ORDER BY rowid")
            sql.insert(
                target.connection,
                table,
                itertools.chain(stored, *(by_table(batch)[table] for batch in waiting)),
            )
        from_npbench.copy(source.connection, target.connection)
    return _sizes(target) - before


def _sizes(store: Store) -> Counter[str]:
    return Counter({table: store.query(f"SELECT count(*) AS n FROM {table}")[0]["n"] for table in COUNTED})
