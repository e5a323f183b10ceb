"""Print how often `npbench gate` is right on this machine, and how long it takes for a cell.

The kernel takes square roots by Newton's method, with far more steps than they need. So 21 steps for every 20 are 5%
more work for the same answer, which no compiler can leave out. A gate has NumPy, Numba and JAX at two lengths
between 1 and 20 ms. The rows take turns gate by gate, so a run that is cut short has some cells of each.
"""

import argparse
import contextlib
import json
import math
import multiprocessing
import random
import sqlite3
import statistics
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import npbench

INITIALISER = """\
import numpy as np

def initialize(microseconds):
    return np.random.default_rng(0).uniform(1, 4, 16_000 + microseconds % 1000)
"""
PORTS = {
    "numpy": """\
def kernel(x, microseconds):
    y = x
    for _ in range(STEPS):
        y = 0.5 * (y + x / y)
    return y
""",
    "numba": """\
import numba

@numba.njit(error_model="numpy")
def kernel(x, microseconds):
    y = x.copy()
    for _ in range(STEPS):
        for i in range(x.size):
            y[i] = 0.5 * (y[i] + x[i] / y[i])
    return y
""",
    "jax": """\
import functools
import jax

@functools.partial(jax.jit, static_argnums=1)
def kernel(x, microseconds):
    return jax.lax.fori_loop(0, STEPS, lambda _, y: 0.5 * (y + x / y), x)
""",
}
DESCRIPTOR = {
    **dict.fromkeys(("name", "short_name", "relative_path", "module_name"), "roots"),
    "func_name": "kernel",
    "parameters": {"S": {"microseconds": 5000}},
    "init": {"func_name": "initialize", "input_args": ["microseconds"], "output_args": ["x"]},
    "input_args": ["x", "microseconds"],
    "array_args": ["x"],
    "output_args": [],
}
# By name: the new side's steps for the base's 20, the threshold, and whether a core is loaded.
ROWS = {
    "same": (20, 5, False),
    "slower": (21, 2, False),
    "same-loaded": (20, 5, True),
    "slower-loaded": (21, 2, True),
}
LENGTHS_IN_A_GATE = 2
KEPT = "framework overrides base_s ratio ratio_low ratio_high trials verdict note".split()
Cell = dict[str, Any]  # those columns, its `row` and its `seconds`


def suite(folder: Path, steps: int, units: dict[str, float]) -> Path:
    """`units` are the microseconds that 20 steps take in each framework."""
    files = {
        "bench_info/roots.json": json.dumps({"benchmark": DESCRIPTOR}),
        "benchmarks/roots/roots.py": INITIALISER,
    }
    for name, text in PORTS.items():
        count = f"{steps} * max(1, round(microseconds / {units.get(name, 100):.0f}))"
        files[f"benchmarks/roots/roots_{name}.py"] = text.replace("STEPS", count)
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def calibrate(folder: Path, frameworks: list[str]) -> dict[str, float]:
    cells = npbench.run("roots", frameworks, suites=suite(folder, 20, {}), repeat=20, db=folder / "units.db")
    assert set(cells.status) == {"ok"}, list(cells.reason)
    return dict(zip(cells.framework, cells.median_s * 1e6 / 50, strict=True))


def spin() -> None:
    """Load a core for 10 ms to 1 s, rest about as long, and again."""
    while (parent := multiprocessing.parent_process()) and parent.is_alive():
        until = time.monotonic() + 10 ** random.uniform(-2, 0)
        while time.monotonic() < until:
            pass
        time.sleep(10 ** random.uniform(-2, 0))


@contextlib.contextmanager
def load() -> Iterator[None]:
    process = multiprocessing.get_context("spawn").Process(target=spin, daemon=True)
    process.start()
    try:
        yield
    finally:
        process.kill()


def seconds_per_cell(db: Path, start: float) -> dict[tuple[str, str], float]:
    """All that happens before a trial ends counts for its cell, but for the compiling of a cold one."""
    query = """
        SELECT framework, overrides, finished, iif(cache = 'cold' AND label = 'gate-base', load_s, 0)
        FROM trials JOIN cells ON cells.id = cell JOIN runs ON runs.id = run ORDER BY finished
    """
    spent: dict[tuple[str, str], float] = defaultdict(float)
    with contextlib.closing(sqlite3.connect(db)) as connection:
        for framework, overrides, finished, compiling in connection.execute(query):
            spent[framework, overrides] += finished - start - compiling
            start = finished
    return spent


def gate(row: str, folder: Path, units: dict[str, float], done: int) -> list[Cell]:
    """The next gate of a row that has so many cells. The golden ratio spreads any number of lengths evenly."""
    steps, threshold, loaded = ROWS[row]
    first = done // len(units) + 1
    lengths = [round(1000 * 20 ** (n * 0.618034 % 1)) for n in range(first, first + LENGTHS_IN_A_GATE)]
    sides = suite(folder / "base", 20, units), suite(folder / f"with-{steps}-steps", steps, units)
    db, start = folder / f"{row}-{done}.db", time.time()
    with load() if loaded else contextlib.nullcontext():
        table = npbench.gate(
            *sides, frameworks=list(units), parameters={"microseconds": lengths}, threshold=threshold, db=db
        )
    spent = seconds_per_cell(db, start)
    cells = table[KEPT].to_dict("records")
    return [cell | {"row": row, "seconds": spent[cell["framework"], cell["overrides"]]} for cell in cells]


def verdicts(cells: list[Cell], row: str) -> Counter[str]:
    return Counter(cell["verdict"] for cell in cells if cell["row"] == row)


def report(cells: list[Cell]) -> None:
    print("| row | cells | pairs, median | seconds, median | target |\n|---|--:|--:|--:|---|")
    for row, title, counted, target in (
        ("same", "identical code: `slower` or `faster`", ("slower", "faster"), "at most 1%"),
        ("same", "identical code: `same` within 5%", ("same",), "at least 90%"),
        ("slower", "5% more work, `--threshold 2`: `slower`", ("slower",), "at least 90%"),
        ("same-loaded", "the first row, with a core loaded on and off", ("slower", "faster"), "at most 1%"),
        ("slower-loaded", "the third row, with a core loaded on and off", ("slower",), "at least 80%"),
    ):
        if own := [cell for cell in cells if cell["row"] == row]:
            count = sum(cell["verdict"] in counted for cell in own)
            pairs, seconds = (statistics.median(cell[name] for cell in own) for name in ("trials", "seconds"))
            print(f"| {title} | {count} of {len(own)} | {pairs:g} | {seconds:.1f} | {target} |")
    if cells:
        seconds = statistics.median(cell["seconds"] for cell in cells)
        print(f"| time per cell, without compiling | {len(cells)} | | {seconds:.1f} | under 15 s |")


def measure(cells: list[Cell], parsed: argparse.Namespace, folder: Path) -> None:
    """Add to `cells`, always in the row that has the fewest."""
    deadline, units, took = time.monotonic() + 60 * parsed.minutes, None, dict[str, float]()
    while True:
        done, row = min(((verdicts(cells, row).total(), row) for row in parsed.rows), key=lambda one: one[0])
        if done >= parsed.cells or time.monotonic() + took.get(row, 0) >= deadline:
            return
        units = units or calibrate(folder / "units", parsed.f)
        start = time.monotonic()
        cells += (found := gate(row, folder, units, done))
        took[row] = time.monotonic() - start
        if parsed.results:
            with parsed.results.open("a", encoding="utf-8") as file:
                file.writelines(f"{json.dumps(cell)}\n" for cell in found)
        totals = ", ".join(f"{count} {verdict}" for verdict, count in verdicts(cells, row).items())
        print(f"{row}, after a gate of {took[row]:.0f} s: {totals}", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=100, help="at least so many in each row (default: 100)")
    parser.add_argument("--minutes", type=float, default=math.inf, help="start no gate that should end later")
    parser.add_argument(
        "--results", type=Path, help="a file of earlier cells, one a line, to count and add to"
    )
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS), help="(default: all)")
    parser.add_argument("-f", nargs="+", choices=PORTS, default=list(PORTS), help="frameworks (default: all)")
    parsed = parser.parse_args()
    earlier = parsed.results.read_text("utf-8") if parsed.results and parsed.results.exists() else ""
    cells = [json.loads(line) for line in earlier.splitlines()]
    with tempfile.TemporaryDirectory() as folder, contextlib.suppress(KeyboardInterrupt):
        measure(cells, parsed, Path(folder))
    report(cells)


if __name__ == "__main__":
    main()
