"""The HTML report of what a database holds."""

import contextlib
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from npbench.api import provenance
from npbench.api.arguments import DATABASE, Names, PathLike, Paths, texts
from npbench.api.history import read_series
from npbench.api.reading import named, select
from npbench.api.repeating import repeat
from npbench.catalog.suites import Catalog
from npbench.errors import UsageError
from npbench.reports import cells, frames
from npbench.reports.cells import Summary
from npbench.reports.page.material import Material
from npbench.reports.page.render import render
from npbench.store.database import Store
from npbench.store.evidence import Evidence

_FAMILY = ("machine", "suite", "benchmark", "preset", "overrides", "threads", "mode", "framework")


def report(
    output: PathLike = "report.html",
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
    """Write one self-contained page of the latest cells, or those of one run, with their history; return the cells.

    The frame's `attrs["notes"]` say what the page left out to stay under 10 MB.
    """
    path = _checked(Path(output).expanduser())
    with Store(db) as store:
        found, places = select(store, run, preset, threads, machine)
        if not found:
            raise UsageError(f"{db}: holds no cells to report; `npbench run` measures some")
        found = _chosen(named(found, "benchmark", benchmarks, suites), frameworks, suites)
        if not found:
            raise UsageError(f"{db}: holds no cells with those tags; `npbench results` shows what it holds")
        families = {cells.key(cell, _FAMILY) for cell in found}
        series = [one for one in read_series(store) if cells.key(one, _FAMILY) in families]

        plan = functools.cache(lambda run: provenance.stored_plan(places[run, ""]))
        evidence = Evidence(store)
        page, notes = render(
            Material(
                found,
                series,
                places,
                _tags(found, suites, plan),
                evidence.samples,
                functools.cache(evidence.source),
                lambda cell: repeat(cell, plan(cell["run"])),
            )
        )
    try:
        path.write_bytes(page)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    table = frames.frame(found, cells.COLUMNS)
    table.attrs = {"notes": notes}
    return table


def _checked(path: Path) -> Path:
    if path.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"{path}: the name must end in .html")
    if not path.absolute().parent.is_dir():
        raise UsageError(f"{path}: the folder {path.parent} does not exist")
    return path


def _chosen(found: list[Summary], frameworks: Names | None, suites: Paths | None) -> list[Summary]:
    """The cells of these frameworks, each with its baseline."""
    asked = {id(cell) for cell in named(found, "framework", frameworks, suites)}
    cases = (case for case in cells.by_case(found) if any(id(cell) in asked for cell in case))
    return cells.ordered(
        cell for case in cases for cell in case if id(cell) in asked or cells.is_baseline(cell)
    )


def _tags(
    found: list[Summary], suites: Paths | None, plan: Callable[[str], dict[str, Any]]
) -> dict[tuple[str, str], list[str]]:
    """Tags are not stored. They come from the suites given now, or else from where a benchmark's run found it."""
    catalog = functools.cache(Catalog)
    catalog(texts(suites))  # A wrong --suite is the user's to mend, and a stored one that has moved is not.
    tags = {}
    for (suite, name), cell in {(cell["suite"], cell["benchmark"]): cell for cell in found}.items():
        qualified = name if cell["origin"] == "imported" else f"{suite}:{name}"
        for folders in (texts(suites), tuple(plan(cell["run"]).get("request", {}).get("suites", ()))):
            with contextlib.suppress(UsageError):
                tags[suite, name] = list(catalog(folders).benchmark(qualified).info.get("tags", ()))
                break
    return tags
