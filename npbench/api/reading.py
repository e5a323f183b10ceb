"""What a database holds, as frames and figures."""

import json
from collections import Counter
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from pathlib import Path

import pandas as pd

from npbench.api.arguments import DATABASE, Names, PathLike, Paths, texts
from npbench.catalog.suites import Catalog
from npbench.errors import UsageError, suggestion
from npbench.records import BASELINE, FAILED
from npbench.reports import cells, frames, matrix
from npbench.reports.cells import Summary
from npbench.store.database import Store

RUN_COLUMNS = ("run", "label", "started", "machine", "cells", "ok", "failed", "git_commit")


def results(
    run: str | None = None,
    *,
    benchmarks: Names | None = None,
    frameworks: Names | None = None,
    preset: str | None = None,
    threads: int | None = None,
    machine: str | None = None,
    db: PathLike = DATABASE,
    suites: Paths | None = None,
) -> pd.DataFrame:
    """The latest cells, or those of one run: an id, a label or `last`. `suites` only gives tags their meaning."""
    with Store(db) as store:
        found = _select(store, run, preset, threads, machine)
    found = named(named(found, "benchmark", benchmarks, suites), "framework", frameworks, suites)
    return frames.frame(cells.ordered(found), cells.COLUMNS)


def list_runs(db: PathLike = DATABASE) -> pd.DataFrame:
    """The stored runs, oldest first, each with its hardware, environment and plan."""
    with Store(db) as store:
        runs, found = store.runs(), cells.summarise(store.read())
    tally = Counter((cell["run"], "failed" if cell["status"] in FAILED else cell["status"]) for cell in found)
    sizes = Counter(cell["run"] for cell in found)
    details = ("hardware", "environment", "plan")
    listed = [
        run
        | {name: json.loads(run[name]) for name in details}
        | {name: tally[run["id"], name] for name in ("ok", "failed")}
        | {"run": run["id"], "cells": sizes[run["id"]]}
        | {"started": datetime.fromtimestamp(run["started"], UTC).isoformat(timespec="seconds")}
        for run in runs
    ]
    return frames.frame(listed, (*RUN_COLUMNS, *details))


def plot(
    output: PathLike = "heatmap.png",
    run: str | None = None,
    *,
    benchmarks: Names | None = None,
    frameworks: Names | None = None,
    preset: str | None = None,
    threads: int | None = None,
    machine: str | None = None,
    db: PathLike = DATABASE,
    suites: Paths | None = None,
) -> pd.DataFrame:
    """Write the heatmap as PNG, PDF or SVG, and return the cells behind it.

    It shows one machine, preset and thread limit: those measured last, unless the arguments choose. The frame's
    `attrs["notes"]` say what that left out.
    """
    from npbench.reports import heatmap  # Late: Matplotlib is slow to import.

    heatmap.check_path(Path(output))
    with Store(db) as store:
        found = named(_select(store, run, preset, threads, machine), "benchmark", benchmarks, suites)
        found = [cell for cell in found if cell["mode"] == "plain"]
        runs = {row["id"]: row for row in store.runs()}
    ports = [cell for cell in named(found, "framework", frameworks, suites) if cell["framework"] != BASELINE]
    groups = matrix.groups([cell for cell in found if cell["framework"] == BASELINE] + ports)
    if not groups:
        raise UsageError(f"{db}: holds no cells to plot; `npbench run` measures some")
    shown = matrix.build(groups[-1])
    newest = max(shown.cells, key=lambda cell: cell["time"])
    heatmap.draw(shown, json.loads(runs[newest["run"]]["hardware"]), Path(output))

    notes = [
        f"not shown: -p {first['preset']} --threads {first['threads']} --machine {first['machine']}"
        for first, *_ in groups[:-1]
    ]
    if outdated := len(groups[-1]) - len(shown.cells):
        notes.append(f"not shown: {outdated} cells of an older framework version; --run shows them")
    table = frames.frame(shown.cells, cells.COLUMNS)
    table.attrs = {"notes": notes}
    return table


def _select(
    store: Store, run: str | None, preset: str | None, threads: int | None, machine: str | None
) -> list[Summary]:
    found = cells.summarise(store.read())
    if run is not None:
        wanted = store.resolve_run(run)
        found = [cell for cell in found if cell["run"] == wanted]
    for column, value in {"machine": machine, "preset": preset, "threads": threads}.items():
        if value is not None:
            known = sorted({str(cell[column]) for cell in found})
            if str(value) not in known:
                hint = suggestion(str(value), known, f"it has {', '.join(known) or 'none'}")
                raise UsageError(f'{store.path}: has no cells with {column} "{value}"{hint}')
            found = [cell for cell in found if cell[column] == value]
    return cells.latest(found)


def named(found: list[Summary], column: str, patterns: Names | None, suites: Paths | None) -> list[Summary]:
    """The cells whose benchmark or framework a name, glob or tag selects."""
    if not texts(patterns):
        return found
    stored = {cell[column] for cell in found}
    kept: set[int] = set()
    for text in (part for pattern in texts(patterns) for part in pattern.split(",") if part):
        suite, _, pattern = text.rpartition(":")
        if pattern.startswith("@"):
            catalog = Catalog(texts(suites))
            selection = catalog.benchmarks([text]) if column == "benchmark" else catalog.frameworks([text])
            names = {spec.name for spec in selection.specs}
        elif not (names := {name for name in stored if name == pattern or fnmatchcase(name, pattern)}):
            raise UsageError(f'no stored cell has the {column} "{text}"{suggestion(pattern, stored)}')
        anywhere = not suite or column != "benchmark"
        kept |= {id(cell) for cell in found if cell[column] in names and (anywhere or cell["suite"] == suite)}
    return [cell for cell in found if id(cell) in kept]
