"""The HTML report of what a database holds."""

import contextlib
import dataclasses
import functools
from collections import Counter
from collections.abc import Callable
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from npbench import files
from npbench.api import provenance
from npbench.api.arguments import DATABASE, Names, PathLike, Paths, output_file, texts
from npbench.api.reading import named, select
from npbench.api.repeating import repeat
from npbench.catalog.suites import Catalog
from npbench.errors import UsageError
from npbench.reports import cells, history
from npbench.reports.cells import Summary
from npbench.reports.page.material import Material
from npbench.reports.page.render import render
from npbench.reports.privacy import Veil
from npbench.store import timeline
from npbench.store.database import Store
from npbench.store.evidence import Evidence

if TYPE_CHECKING:
    import pandas as pd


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
    unredacted: bool = False,
) -> "pd.DataFrame":
    """Write one self-contained page of the latest cells, or those of one run, with their history; return the cells.

    Unless `unredacted`, the page holds no absolute path, no host's name and nothing that a worker printed.
    The frame's `attrs["notes"]` say what the page left out to stay under 10 MB.
    """
    from npbench.reports import frames  # Late: the command line does without pandas.

    found, notes = write(
        output, db, run, benchmarks, frameworks, preset, threads, machine, suites, unredacted
    )
    table = frames.frame(found, cells.COLUMNS)
    table.attrs = {"notes": notes}
    return table


def write(
    output: PathLike,
    db: PathLike,
    run: str | None,
    benchmarks: Names | None,
    frameworks: Names | None,
    preset: str | None,
    threads: int | None,
    machine: str | None,
    suites: Paths | None,
    unredacted: bool,
) -> tuple[list[Summary], list[str]]:
    """The page's cells, and the notes."""
    path = output_file(output, (".html", ".htm"), ".html")
    with Store(db) as store:
        found, places = select(store, run, preset, threads, machine)
        if not found:
            raise UsageError(f"{db}: holds no cells to report; `npbench run` measures some")
        found = _chosen(named(found, "benchmark", benchmarks, suites), frameworks, suites)
        if not found:
            raise UsageError(f"{db}: holds no cells with those tags; `npbench results` shows what it holds")
        plan = functools.cache(lambda run: provenance.stored_plan(places[run, ""]))
        evidence = Evidence(store)
        veil = None if unredacted else Veil(places.values())
        material = Material(
            found,
            _series(store, found),
            places,
            _tags(found, suites, plan),
            evidence.samples,
            functools.cache(evidence.source),
            lambda cell: repeat(cell, plan(cell["run"]), veil),
        )
        page, notes = render(material if veil is None else _veiled(material, veil))
    try:
        files.write(path, page)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}; name another file with -o") from None
    return found, notes


def _veiled(material: Material, veil: Veil) -> Material:
    shown = veil.cells(material.cells)
    stored = dict(zip(map(id, shown), material.cells, strict=True))
    return dataclasses.replace(
        material,
        cells=shown,
        series=list(map(veil.series, material.series)),
        samples=lambda cell: material.samples(stored[id(cell)]),
        source=functools.cache(lambda digest: (text := material.source(digest)) and veil.source(text)),
        repeat=lambda cell: material.repeat(stored[id(cell)]),
        names_hosts=False,
    )


def _series(store: Store, found: list[Summary]) -> list[history.Series]:
    """Those of these cells, but for a machine that ran a benchmark only once, which has nothing to draw."""
    cases = {(cell["machine"], cell["benchmark"]) for cell in found}

    def repeated(batch: list[timeline.Measured]) -> list[timeline.Measured]:
        runs = Counter(machine for machine, _ in {(one.cell["machine"], one.place["id"]) for one in batch})
        # All of a case's cells, so that its series have the names that `npbench history` gives them.
        return [
            one
            for one in batch
            if runs[one.cell["machine"]] > 1 and (one.cell["machine"], one.cell["benchmark"]) in cases
        ]

    family = itemgetter(*history.FAMILY)
    families = set(map(family, found))
    return [one for one in history.build(map(repeated, timeline.read(store))) if family(one) in families]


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
