"""Measure the compiler: how many derived ports are valid, how fast and long they are, and how long deriving takes.

    python scripts/derived_ports.py -f numba jax
    python scripts/derived_ports.py -f numba jax --against REVISION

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
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

import npbench
from npbench.errors import Unsupported
from npbench.frameworks import loader
from npbench.suites import current_folder
from npbench.suites.benchmark import Benchmark

ROOT = Path(__file__).resolve().parent.parent
BEHIND = 1.5
Cells = dict[tuple[str, str], dict[str, dict[str, Any]]]  # by framework and variant, then by benchmark


def measured(tree: Path, benchmark: str, options: argparse.Namespace, scratch: str) -> list[dict[str, Any]]:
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
    command += [
        "--origin",
        "derived",
        "-p",
        options.preset,
        "-r",
        str(options.repeat),
        "-t",
        str(options.timeout),
    ]
    command += ["--variant", *options.variant] if options.variant else []
    command += ["--db", f"{tree.name}.db"]
    done = subprocess.run(
        command, cwd=scratch, env=os.environ | {"PYTHONPATH": str(tree)}, capture_output=True
    )
    if not done.stdout.strip():
        raise SystemExit(done.stderr.decode())
    return [cell for cell in json.loads(done.stdout) if cell["origin"] == "derived"]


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
    return max(seconds), median(lengths)


def valid(cells: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    return {name: cell for name, cell in cells.items() if cell["status"] == "ok"}


def comparison(new: dict[str, dict[str, Any]], old: dict[str, dict[str, Any]]) -> list[str]:
    ratios = {name: old[name]["median_s"] / cell["median_s"] for name, cell in new.items() if name in old}
    behind = ", ".join(f"{name} ({1 / ratio:.1f}×)" for name, ratio in ratios.items() if ratio < 1 / BEHIND)
    return [str(len(old)), f"{geometric_mean(ratios.values()):.2f}×", behind or "none"]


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
    parser.add_argument("--against", metavar="REVISION")
    options = parser.parse_args()
    names = list(npbench.list_benchmarks(options.benchmark).name)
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
                    found[tree].setdefault((cell["framework"], cell["variant"]), {})[name] = cell
                    print(
                        tree.name,
                        name,
                        cell["framework"],
                        cell["variant"],
                        cell["status"],
                        cell["median_s"],
                        file=sys.stderr,
                    )
    ours, *others = found.values()
    heads = ["port", "valid", "speedup over NumPy", "slowest to derive", "length"]
    heads += ["valid before", "speed against before", f"over {BEHIND}× slower"] * len(others)
    print(f"| {' | '.join(heads)} |\n{'|---' * len(heads)}|")
    for key, cells in ours.items():
        good, (seconds, length) = valid(cells), deriving(*key, names, options.preset)
        speedup = geometric_mean(cell["speedup"] for cell in good.values())
        row = [
            f"`{'/'.join(key)}`",
            f"{len(good)} of {len(cells)}",
            f"{speedup:.2f}×",
            f"{seconds:.2f} s",
            f"{length:.1f}×",
        ]
        row += [text for before in others for text in comparison(good, valid(before[key]))]
        print(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    main()
