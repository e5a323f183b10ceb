"""The HTML report of what a database holds."""

import contextlib
import dataclasses
import functools
from collections import Counter
from collections.abc import Callable
from typing import Any

from npbench import files
from npbench.arguments import Names, Paths, output_file, texts
from npbench.errors import UsageError
from npbench.records import Findings
from npbench.report.options import ReportOptions
from npbench.report.page.contents import Material
from npbench.report.page.render import render
from npbench.report.page.rerun_command import repeat, supply
from npbench.report.privacy import Veil
from npbench.results import series, summaries
from npbench.results.queries import select, with_name
from npbench.results.store import history_rows
from npbench.results.store.cell_details import CellDetails
from npbench.results.store.database import Store
from npbench.results.store.rows import stored_plan
from npbench.results.summaries import Summary
from npbench.suites.catalog import Catalog


def report(options: ReportOptions) -> Findings[Summary]:
    """Write the page, and return its cells."""
    db, suites = options.db, options.suites
    path = output_file(options.output, (".html", ".htm"), ".html")
    with Store(db) as store:
        found, places = select(store, options)
        if not found:
            raise UsageError(f"{db}: holds no cells to report; `npbench run` measures some")
        found = _chosen(with_name(found, "benchmark", options.benchmarks, suites), options.frameworks, suites)
        if not found:
            raise UsageError(f"{db}: holds no cells with those tags; `npbench results` shows what it holds")
        plan = functools.cache(lambda run: stored_plan(places[run, ""]))
        details = CellDetails(store)
        veil = None if options.unredacted else Veil(places.values())
        material = Material(
            found,
            _series(store, found),
            places,
            _tags(found, suites, plan),
            details.samples,
            functools.cache(details.source),
            lambda cell: repeat(cell, plan(cell["run"]), veil),
            lambda cell, other: supply(cell, plan(cell["run"]), other, plan((other or cell)["run"]), veil),
        )
        page, notes = render(material if veil is None else _veiled(material, veil))
    try:
        files.write(path, page)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}; name another file with -o") from None
    return Findings(found, summaries.COLUMNS, {"notes": notes})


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
        supply=lambda cell, other: material.supply(stored[id(cell)], other and stored[id(other)]),
        names_hosts=False,
    )


def _series(store: Store, found: list[Summary]) -> list[series.Series]:
    """Those of these cells, but for a machine that ran a benchmark only once, which has nothing to draw."""
    cases = {(cell["machine"], cell["benchmark"]) for cell in found}

    def repeated(batch: list[history_rows.Measured]) -> list[history_rows.Measured]:
        runs = Counter(machine for machine, _ in {(one.cell["machine"], one.place["id"]) for one in batch})
        # All of a case's cells, so that its series have the names that `npbench history` gives them.
        return [
            one
            for one in batch
            if runs[one.cell["machine"]] > 1 and (one.cell["machine"], one.cell["benchmark"]) in cases
        ]

    family = series.FAMILY.of
    families = set(map(family, found))
    return [one for one in series.build(map(repeated, history_rows.read(store))) if family(one) in families]


def _chosen(found: list[Summary], frameworks: Names | None, suites: Paths | None) -> list[Summary]:
    """The cells of these frameworks, each with its baseline."""
    asked = {id(cell) for cell in with_name(found, "framework", frameworks, suites)}
    cases = (case for case in summaries.by_case(found) if any(id(cell) in asked for cell in case))
    return summaries.ordered(
        cell for case in cases for cell in case if id(cell) in asked or summaries.is_baseline(cell)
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
