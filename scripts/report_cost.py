"""Print the time and memory of `results`, `plot` and `report` on large databases. Run it on an idle machine."""

import argparse
import contextlib
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))

from stored import Stored

TARGET_S, TARGET_GB, TARGET_PAGE_MB = 5, 1, 10
# By name: trials per cell, samples per trial, and whether each run has a machine of its own.
SHAPES = {
    "single": (1, 10, False),  # as NPBench's scripts measure: the most cells
    "intervals": (3, 10, False),
    "machines": (3, 10, True),  # no cell hides another
}
COMMANDS = {
    "results": ["results"],
    "results --json": ["results", "--json"],
    "plot": ["plot", "-o", "figure.png"],
    "plot --kind pareto": ["plot", "--kind", "pareto", "-o", "figure.pdf"],
    "report": ["report", "-o", "report.html"],
}


def build(path: Path, total: int, trials: int, samples: int, own_machines: bool) -> None:
    """One run of the whole suite through the Store, then copies of it with noise until there are `total` samples."""
    with Stored(path, samples) as db:
        db.run().suite(trials)
    copies = {
        "runs": {"started": "started + 3600 * n", "git_commit": "lower(hex(randomblob(20)))"}
        | ({"machine": "machine || n"} if own_machines else {}),
        "cells": {"run": "run || '.' || n"},
        "trials": {
            "cell": "cell || '.' || n",
            "finished": "finished + 3600 * n",
            "median_s": "median_s * (1 + random() % 1000 / 20000.0)",
        },
    }
    with contextlib.closing(sqlite3.connect(path)) as connection, connection:
        (each,) = connection.execute("SELECT sum(samples) FROM trials").fetchone()
        connection.execute("CREATE TEMP TABLE copies (n)")
        connection.executemany("INSERT INTO copies VALUES (?)", [(n,) for n in range(1, -(-total // each))])
        for table, changes in copies.items():
            names = [column[1] for column in connection.execute(f"PRAGMA table_info({table})")]
            values = ", ".join(({"id": "id || '.' || n"} | changes).get(name, name) for name in names)
            connection.execute(f"INSERT INTO {table} SELECT {values} FROM copies CROSS JOIN {table}")


def cost(arguments: list[str], folder: str) -> tuple[float, float]:
    """Seconds by the wall clock, and peak memory in GB."""
    start = time.perf_counter()
    with tempfile.TemporaryFile() as log:
        command = [sys.executable, "-m", "npbench", *arguments]
        child = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=log)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        if child.returncode:
            log.seek(0)
            raise SystemExit(f"npbench {' '.join(arguments)} failed: {log.read().decode()}")
    return time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--millions", nargs="+", type=int, default=[1, 10], help="of samples (default: 1 10)")
    parser.add_argument("--shape", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--command", nargs="+", choices=COMMANDS, default=list(COMMANDS))
    parsed = parser.parse_args()
    print(
        f"targets at a million samples: under {TARGET_S} s and {TARGET_GB} GB; a page under {TARGET_PAGE_MB} MB"
    )
    for millions in parsed.millions:
        for shape in parsed.shape:
            with tempfile.TemporaryDirectory() as folder:
                build(Path(folder, "npbench.db"), millions * 10**6, *SHAPES[shape])
                for name in parsed.command:
                    seconds, memory = cost(COMMANDS[name], folder)
                    page = Path(folder, "report.html").stat().st_size / 1e6 if name == "report" else 0
                    missed = millions == 1 and (
                        seconds > TARGET_S or memory > TARGET_GB or page > TARGET_PAGE_MB
                    )
                    more = f"{page:6.1f} MB" * bool(page) + "  MISSED" * missed
                    print(
                        f"{millions:3} M  {shape:10}{name:19}{seconds:6.2f} s{memory:6.2f} GB{more}",
                        flush=True,
                    )


if __name__ == "__main__":
    main()
