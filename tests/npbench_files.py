"""Databases as NPBench writes them: a row for each sample, stamped alike within one invocation."""

import contextlib
import sqlite3

_LABELS = "timestamp integer NOT NULL, benchmark text NOT NULL, kind text, domain text, dwarf text"
_PORT = "mode text NOT NULL, framework text NOT NULL, version text NOT NULL, details text"
_TABLES = f"""
    CREATE TABLE IF NOT EXISTS results (
        id integer PRIMARY KEY, {_LABELS}, preset text NOT NULL, {_PORT}, validated integer, time real);
    CREATE TABLE IF NOT EXISTS lcounts (id integer PRIMARY KEY, {_LABELS}, {_PORT}, count integer, npdiff integer);
"""
START = 1_700_000_000


def invoke(
    path, at, framework, seconds, benchmark="gemm", version="1.0", preset="S", validated=1, variant="default"
):
    """Store three samples around `seconds`, and a line count, `at` seconds after START."""
    labels = {
        "timestamp": START + at,
        "benchmark": benchmark,
        "kind": "microbench",
        "domain": "LinAlg",
        "dwarf": "",
    }
    labels |= {"mode": "main", "framework": framework, "version": version, "details": variant}
    samples = [labels | {"preset": preset, "validated": validated, "time": seconds * k} for k in (1, 1, 1.1)]
    with contextlib.closing(sqlite3.connect(path)) as db, db:
        db.executescript(_TABLES)
        for table, row in [
            *(("results", row) for row in samples),
            ("lcounts", labels | {"count": 9, "npdiff": 2}),
        ]:
            db.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)


def ask(path, statement):
    with contextlib.closing(sqlite3.connect(path)) as db, db:
        return db.execute(statement).fetchall()


def files(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
