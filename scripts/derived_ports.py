"""Measure the compiler: how many derived ports are valid, how fast and long they are, and how long deriving takes.

    python scripts/derived_ports.py -f numba jax
    python scripts/derived_ports.py -f numba jax -b @npbench --targets written limit --db kept.db
    python scripts/derived_ports.py -f numba jax --targets --against REVISION

The targets hold the best derived port against the best written one, against the machine's limit, and against the
variant `decorator`. The first and the last have those ports measured too, in the same run.

With `--against`, each benchmark also runs on that git revision of npbench, straight before or after this one, and
the table compares the two. Run nothing else meanwhile.
"""

import argparse
import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

import npbench
from npbench.errors import Unsupported
from npbench.frameworks import loader
from npbench.records import DECORATOR, LIBRARY_VARIANTS
from npbench.results import roofline
from npbench.suites import current_folder
from npbench.suites.benchmark import Benchmark

ROOT = Path(__file__).resolve().parent.parent
BEHIND = 1.5
LEAST_SPEED, LEAST_SHARE = 0.9, 0.5
TARGETS = ("written", "limit", DECORATOR)
Cell = dict[str, Any]
Cells = dict[tuple[str, str], dict[str, Cell]]  # by framework and variant, then by benchmark


def measured(tree: Path, benchmark: str, options: argparse.Namespace, scratch: str) -> list[Cell]:
    targets = options.targets if tree == ROOT else ()
    variants = options.variant or ["*"] * (DECORATOR in targets)
    command = [
        sys.executable,
        "-P",
        "-m",
        "npbench",
        "run",
        "-b",
        benchmark,
        "-f",
        *options.framework,
        "--json",
    ]
    command += ["--origin", "all" if "written" in targets else "derived", "-p", options.preset]
    command += ["-r", str(options.repeat), "-t", str(options.timeout)]
    command += ["--variant", *variants] if variants else []
    command += ["--db", str(options.db.absolute()) if options.db and tree == ROOT else f"{tree.name}.db"]
    done = subprocess.run(
        command, cwd=scratch, env=os.environ | {"PYTHONPATH": str(tree)}, capture_output=True
    )
    if not done.stdout.strip():
        raise SystemExit(done.stderr.decode())
    return [cell for cell in json.loads(done.stdout) if cell["variant"] and cell["framework"] != "numpy"]


def kind(cell: Cell) -> str:
    return cell["variant"] if cell["variant"] in (DECORATOR, *LIBRARY_VARIANTS) else cell["origin"]


def deriving(framework: str, variant: str, names: list[str], preset: str) -> tuple[float, float]:
    """The longest that a port takes to derive, and the median length of the files over that of the references."""
    printer = loader.create(current_folder.catalog().framework(framework))
    seconds, lengths = [], []
    for name in names:
        bench = Benchmark(name)
        data, start = bench.get_data(preset), time.perf_counter()
        try:
            text = printer.port_text(bench, variant, data) or ""
        except Unsupported:
            continue
        seconds.append(time.perf_counter() - start)
        lengths.append(len(text) / len(Path(bench.reference_path).read_text()))
    return max(seconds, default=0), median(lengths or [0])


def valid(cells: dict[str, Cell]) -> dict[str, Cell]:
    return {name: cell for name, cell in cells.items() if cell["status"] == "ok"}


def comparison(new: dict[str, Cell], old: dict[str, Cell]) -> list[str]:
    ratios = {name: old[name]["median_s"] / cell["median_s"] for name, cell in new.items() if name in old}
    behind = ", ".join(f"{name} ({1 / ratio:.1f}×)" for name, ratio in ratios.items() if ratio < 1 / BEHIND)
    return [str(len(old)), mean(ratios.values()), behind or "none"]


def mean(ratios: Collection[float]) -> str:
    return f"{geometric_mean(ratios):.2f}×" if ratios else "none"


def best(cells: list[Cell], wanted: str) -> dict[str, Cell]:
    """For each benchmark, the fastest valid cell of one kind."""
    found = [cell for cell in cells if cell["status"] == "ok" and kind(cell) == wanted]
    return {cell["benchmark"]: cell for cell in sorted(found, key=lambda cell: -cell["median_s"])}


def verdict(is_met: bool) -> str:
    return "met" if is_met else "**missed**"


def against(cells: list[Cell], rival: str) -> Iterator[list[str]]:
    """The mean has to keep up with written ports, and each benchmark with the decorator."""
    for framework in dict.fromkeys(cell["framework"] for cell in cells):
        own = [cell for cell in cells if cell["framework"] == framework]
        derived, theirs = best(own, "derived"), best(own, rival)
        ratios = {
            name: theirs[name]["median_s"] / derived[name]["median_s"] for name in theirs if name in derived
        }
        slow = [
            f"{name} ({ratios[name]:.2f}×)"
            for name in sorted(ratios, key=ratios.__getitem__)
            if ratios[name] < LEAST_SPEED
        ]
        slow += [f"{name} (no valid derived port)" for name in theirs if name not in derived]
        is_met = (
            not slow
            if rival == DECORATOR
            else bool(ratios) and geometric_mean(ratios.values()) >= LEAST_SPEED
        )
        if theirs:
            yield [
                framework,
                str(len(ratios)),
                mean(ratios.values()),
                verdict(is_met),
                ", ".join(slow) or "none",
            ]


def print_targets(cells: list[Cell], targets: list[str], names: list[str]) -> None:
    for rival, target in (("written", "a mean of at least"), (DECORATOR, "never under")):
        if rival in targets:
            heads = ["framework", "benchmarks", f"derived against {rival}", f"{target} {LEAST_SPEED}×"]
            print_table([*heads, f"under {LEAST_SPEED}×"], against(cells, rival))
    if "limit" in targets:
        winners = best(cells, "derived")
        shares = {name: cell["of_limit"] for name, cell in winners.items() if cell["of_limit"]}
        middle = median(shares.values() or [0])
        rough = ", but the limits are rough" * any(map(roofline.is_rough, winners.values()))
        row = [f"{len(shares)} of {len(names)}", f"{middle:.1%}", verdict(middle >= LEAST_SHARE) + rough]
        row.append(", ".join(name for name in names if name not in shares) or "none")
        row.append(", ".join(name for name, cell in winners.items() if roofline.is_past(cell)) or "none")
        heads = ["benchmarks", "median `of_limit` of the best derived port", f"at least {LEAST_SHARE:.0%}"]
        print_table([*heads, "without a share", "well past the limit"], [row])


def print_table(heads: list[str], rows: Iterable[list[str]]) -> None:
    print(f"| {' | '.join(heads)} |\n{'|---' * len(heads)}|")
    for row in rows:
        print(f"| {' | '.join(row)} |")
    print(flush=True)


def ports(names: list[str], preset: str, ours: Cells, *others: Cells) -> Iterator[list[str]]:
    for key, cells in ours.items():
        good, (seconds, length) = valid(cells), deriving(*key, names, preset)
        row = [
            f"`{'/'.join(key)}`",
            f"{len(good)} of {len(cells)}",
            mean([one["speedup"] for one in good.values()]),
        ]
        row += [f"{seconds:.2f} s", f"{length:.1f}×"]
        yield row + [text for before in others for text in comparison(good, valid(before.get(key, {})))]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("-f", "--framework", nargs="+", required=True)
    parser.add_argument("-b", "--benchmark", nargs="+")
    parser.add_argument("--variant", nargs="+")
    parser.add_argument("-p", "--preset", default="S")
    parser.add_argument("-r", "--repeat", type=int, default=5)
    parser.add_argument("-t", "--timeout", type=float, default=200)
    parser.add_argument("--targets", nargs="*", choices=TARGETS, default=list(TARGETS))
    parser.add_argument("--db", type=Path, help="keep the cells here, for `npbench plot --kind roofline`")
    parser.add_argument("--against", metavar="REVISION")
    options = parser.parse_args()
    names = list(npbench.list_benchmarks(options.benchmark).name)
    every: list[Cell] = []
    with tempfile.TemporaryDirectory() as scratch:
        found: dict[Path, Cells] = {ROOT: {}}
        if options.against:
            packed = subprocess.run(
                ["git", "archive", options.against], cwd=ROOT, check=True, capture_output=True
            )
            tarfile.open(fileobj=io.BytesIO(packed.stdout)).extractall(Path(scratch, "before"), filter="data")
            found[Path(scratch, "before")] = {}
        for number, name in enumerate(names):
            for tree in list(found)[:: -1 if number % 2 else 1]:
                for cell in measured(tree, name, options, scratch):
                    every += [cell] * (tree == ROOT)
                    if kind(cell) == "derived":
                        found[tree].setdefault((cell["framework"], cell["variant"]), {})[name] = cell
                    shown = ("framework", "variant", "origin", "status", "median_s", "of_limit")
                    print(tree.name, name, *map(cell.get, shown), file=sys.stderr)
    print_targets(every, options.targets, names)
    heads = ["port", "valid", "speedup over NumPy", "slowest to derive", "length"]
    heads += ["valid before", "speed against before", f"over {BEHIND}× slower"] * bool(options.against)
    print_table(heads, ports(names, options.preset, *found.values()))


if __name__ == "__main__":
    main()
