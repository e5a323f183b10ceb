"""What a database holds, as frames."""

import json
from collections import Counter
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, NamedTuple

from npbench.api.arguments import DATABASE, Names, PathLike, Paths, texts
from npbench.catalog.suites import Catalog
from npbench.errors import UsageError, suggestion
from npbench.records import FAILED
from npbench.reports import cells
from npbench.reports.cells import Summary
from npbench.store import newest
from npbench.store.database import Store
from npbench.store.rows import Row, places

if TYPE_CHECKING:
    import pandas as pd

RUN_COLUMNS = ("run", "label", "started", "machine", "cells", "ok", "failed", "git_commit")


class Selection(NamedTuple):
    cells: list[Summary]
    places: dict[tuple[str, str], Row]  # by run and host, where they were measured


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
) -> "pd.DataFrame":
    """The latest cells, or those of one run: an id, a label or `last`. `suites` only gives tags their meaning."""
    from npbench.reports import frames  # Late: the command line does without pandas.

    found = read(db, run, benchmarks, frameworks, preset, threads, machine, suites)
    return frames.frame(found.cells, cells.COLUMNS)


def list_runs(db: PathLike = DATABASE) -> "pd.DataFrame":
    """The stored runs, oldest first, each with its hardware, environment and plan."""
    from npbench.reports import frames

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


def read(
    db: PathLike,
    run: str | None,
    benchmarks: Names | None,
    frameworks: Names | None,
    preset: str | None,
    threads: int | None,
    machine: str | None,
    suites: Paths | None,
) -> Selection:
    with Store(db) as store:
        found, where = select(store, run, preset, threads, machine)
    found = named(named(found, "benchmark", benchmarks, suites), "framework", frameworks, suites)
    return Selection(cells.ordered(found), where)


def select(
    store: Store, run: str | None, preset: str | None, threads: int | None, machine: str | None
) -> Selection:
    """The latest cells that pass these filters."""
    wanted = None if run is None else store.resolve_run(run)
    # For a machine that is not there, the message needs the others.
    stored = newest.read(store, wanted, machine if machine in newest.machines(store) else None)
    found = cells.latest([cell for cell in cells.summarise(stored) if wanted in (None, cell["run"])])
    found = narrowed(found, f"{store.path}: has no cells", machine=machine, preset=preset, threads=threads)
    return Selection(found, places(stored))


def narrowed(found: list[Summary], refusal: str, **wanted: object) -> list[Summary]:
    """Those with each value that is not None. `refusal` begins the message about a value that none has."""
    for column, value in wanted.items():
        if value is not None:
            known = sorted({str(one[column]) for one in found})
            if str(value) not in known:
                hint = suggestion(str(value), known, f"it has {', '.join(known) or 'none'}")
                raise UsageError(f'{refusal} with {column} "{value}"{hint}')
            found = [one for one in found if str(one[column]) == str(value)]
    return found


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
        elif not (names := {name for name in stored if _matches(name, pattern)}):
            raise UsageError(f'no stored cell has the {column} "{text}"{suggestion(pattern, stored)}')
        anywhere = not suite or column != "benchmark"
        kept |= {id(cell) for cell in found if cell[column] in names and (anywhere or cell["suite"] == suite)}
    return [cell for cell in found if id(cell) in kept]


def _matches(name: str, pattern: str) -> bool:
    """`mine` also finds the functions stored as `a/mine` and `b/mine`."""
    return any(one == pattern or fnmatchcase(one, pattern) for one in (name, name.rpartition("/")[2]))
