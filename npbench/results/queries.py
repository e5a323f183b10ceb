"""Finding stored cells and runs by the names and filters that users give."""

import json
from collections import Counter
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from typing import Any, NamedTuple, TypeVar

from npbench import keys
from npbench.arguments import Names, PathLike, Paths, texts
from npbench.errors import UsageError, suggestion
from npbench.options import NameOptions
from npbench.records import Findings, framework_of, has_failed
from npbench.results import summaries
from npbench.results.options import FilterOptions, ResultsOptions
from npbench.results.store import latest_cells
from npbench.results.store.database import Store
from npbench.results.store.rows import Places, places
from npbench.results.summaries import Summary
from npbench.suites.catalog import Catalog

RUN_COLUMNS = ("run", "label", "started", "machine", "cells", "ok", "failed", "git_commit")
_Row = TypeVar("_Row", bound=keys.Columns)


class Selection(NamedTuple):
    cells: list[Summary]
    places: Places


def list_runs(db: PathLike) -> Findings[dict[str, Any]]:
    with Store(db) as store:
        runs, found = store.runs(), summaries.summarise(store.read())
    tally = Counter((cell["run"], "failed" if has_failed(cell) else cell["status"]) for cell in found)
    sizes = Counter(cell["run"] for cell in found)
    listed = [
        {
            "run": run["id"],
            "label": run["label"],
            "started": datetime.fromtimestamp(run["started"], UTC).isoformat(timespec="seconds"),
            "machine": run["machine"],
            "cells": sizes[run["id"]],
            "ok": tally[run["id"], "ok"],
            "failed": tally[run["id"], "failed"],
            "git_commit": run["git_commit"],
            "hardware": json.loads(run["hardware"]),
            "environment": json.loads(run["environment"]),
            "plan": json.loads(run["plan"]),
        }
        for run in runs
    ]
    return Findings(listed, (*RUN_COLUMNS, "hardware", "environment", "plan"))


def read(options: ResultsOptions) -> Selection:
    with Store(options.db) as store:
        found, where = select(store, options)
    return Selection(summaries.ordered(named(found, options)), where)


def select(store: Store, options: ResultsOptions) -> Selection:
    """The latest cells, or those of the run, that pass the filters; of any benchmark and framework."""
    wanted = None if options.run is None else store.resolve_run(options.run)
    # For a machine that is not there, the message needs the others.
    machine = options.machine if options.machine in latest_cells.machines(store) else None
    stored = latest_cells.read(store, wanted, machine)
    found = summaries.latest([cell for cell in summaries.summarise(stored) if wanted in (None, cell["run"])])
    return Selection(narrowed(found, options, f"{store.path}: has no cells"), places(stored))


def narrowed(found: list[_Row], options: FilterOptions, refusal: str) -> list[_Row]:
    """Those of the machine, preset, dtype and thread limit. `refusal` begins the message if none has a value."""
    for column in ("machine", "preset", "dtype", "threads"):
        if (value := getattr(options, column)) is not None:
            known = sorted({str(one[column]) for one in found})
            if str(value) not in known:
                hint = suggestion(str(value), known, f"it has {', '.join(known) or 'none'}")
                raise UsageError(f'{refusal} with {column} "{value}"{hint}')
            found = [one for one in found if str(one[column]) == str(value)]
    return found


def named(found: list[_Row], options: NameOptions) -> list[_Row]:
    """Those of the benchmarks and frameworks."""
    found = with_name(found, "benchmark", options.benchmarks, options.suites)
    return with_name(found, "framework", options.frameworks, options.suites)


def with_name(found: list[_Row], column: str, patterns: Names | None, suites: Paths | None) -> list[_Row]:
    """The cells whose benchmark or framework a name, glob or tag selects."""
    if not texts(patterns):
        return found
    stored = {cell[column] for cell in found}
    kept: set[int] = set()
    # An imported name, such as `std::pair<int, int>`, is taken whole.
    split = ([pattern] if pattern in stored else pattern.split(",") for pattern in texts(patterns))
    for text in (part for parts in split for part in parts if part):
        suite, _, pattern = ("", "", text) if text in stored else text.rpartition(":")
        if pattern.startswith("@"):
            catalog = Catalog(texts(suites))
            selection = catalog.benchmarks([text]) if column == "benchmark" else catalog.frameworks([text])
            names = {spec.name for spec in selection.specs}
        elif not (names := {name for name in stored if _matches(name, pattern, column)}):
            raise UsageError(f'no stored cell has the {column} "{text}"{suggestion(pattern, stored)}')
        anywhere = not suite or column != "benchmark"
        kept |= {id(cell) for cell in found if cell[column] in names and (anywhere or cell["suite"] == suite)}
    return [cell for cell in found if id(cell) in kept]


def _matches(name: str, pattern: str, column: str) -> bool:
    """`mine` also finds the functions stored as `a/mine` and `b/mine`, and `torch` the backend `pytorch`."""
    other = framework_of(name) if column == "framework" else name.rpartition("/")[2]
    return any(one == pattern or fnmatchcase(one, pattern) for one in (name, other))
