"""What the tests of replaying and packing share."""

import contextlib
import json
import sqlite3

from harness import Finished

import npbench
from npbench.cli import main

WRONG = """
    def kernel(x, y):
        y += 3 * x
"""


def measure(suite, frameworks="toy", repeat=2, **options):
    return npbench.run(frameworks=frameworks, suites=suite.root, repeat=repeat, **options).attrs["run"]


def command(capsys, *arguments):
    capsys.readouterr()
    code = main([str(argument) for argument in arguments])
    return Finished(code, *capsys.readouterr())


def turns(run, db="npbench.db"):
    """A run's trials in the order of their measuring."""
    with contextlib.closing(sqlite3.connect(db)) as connection:
        query = """SELECT benchmark, framework, variant, threads, round FROM cells
            JOIN trials ON cell = cells.id WHERE run = ? ORDER BY finished"""
        return connection.execute(query, [run]).fetchall()


def edit_run(column, change):
    """Change a JSON column of the only run."""
    with contextlib.closing(sqlite3.connect("npbench.db")) as connection, connection:
        (text,) = connection.execute(f"SELECT {column} FROM runs").fetchone()
        connection.execute(f"UPDATE runs SET {column} = ?", [json.dumps(change(json.loads(text)))])
