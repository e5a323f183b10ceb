"""Measuring a stored or packed run again, and comparing."""

import contextlib
import dataclasses
import os
import platform
from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

import npbench.machine
from npbench import cache
from npbench.api.arguments import DATABASE, PathLike, Paths, Progress, absolute, texts
from npbench.api.execution import carry_out
from npbench.api.models import require_extra
from npbench.api.reproducing import archives, differences, elsewhere, recorded
from npbench.api.reproducing.differences import Difference
from npbench.api.reproducing.recorded import HARDWARE
from npbench.api.reproducing.restaging import Restaging, counterparts
from npbench.errors import UsageError, suggestion
from npbench.records import Job
from npbench.reports import changes, frames, words
from npbench.reports.cells import Summary
from npbench.runner import options
from npbench.runner.columns import probe_all
from npbench.runner.launch import Launcher
from npbench.runner.plan import Plan
from npbench.stats.verdicts import COMPARE_ALPHA
from npbench.store.database import Store


class _Listed(Exception):
    """The differences are known, and nothing is to be measured."""


def replay(
    run: PathLike = "last",
    *,
    threshold: float = 10.0,
    dry_run: bool = False,
    python: Mapping[str, PathLike] | None = None,
    label: str | None = None,
    machine: str | None = None,
    db: PathLike = DATABASE,
    suites: Paths | None = None,
    progress: Progress | None = None,
    announce: Callable[[list[Difference]], None] = lambda found: None,
) -> pd.DataFrame:
    """Measure a run's cells again in their order, store them in `db` as a new run, and compare as `compare` does.

    `run` is an id, a label, `last`, or an archive of `pack`, unpacked or not. Replaying an archive runs its code.
    `python` gives frameworks other interpreters, by name. The frame's `attrs` also hold the new `run` and the
    `differences` from the original run, which `announce` hears before anything is measured; `dry_run` stops there.
    """
    share = options.positive("threshold", threshold) / 100
    then = _open(os.fspath(run), db)
    if then.request.inference is not None:
        require_extra()
    restaging = Restaging(then, [absolute(folder) for folder in texts(suites)])
    name, comparable = _machine(then, machine)
    restaging.adds_baselines = any(cell["machine"] not in comparable for cell in then.cells)
    template, notes = _pinned(then.template)
    found: list[Difference] = []

    def planned(plan: Plan) -> None:
        _use_interpreters(plan, python or {})
        restaging.narrow(plan)
        found.extend(differences.find(restaging, plan))
        announce(found)
        if dry_run:
            raise _Listed

    rows: list[changes.Change] = []
    attrs: dict[str, Any] = {"run": None, "notes": notes, "problems": []}
    with contextlib.suppress(_Listed):
        measured = carry_out(
            restaging.request,
            template,
            db=db,
            label=label or f"replay-of-{then.id}",
            machine=name,
            seed=then.seed,
            progress=progress,
            planned=planned,
        )
        rows, remarks = _compare(restaging, measured.cells, comparable, share)
        attrs = measured.attrs | {"notes": [*notes, *measured.attrs["notes"], *remarks]}
    table = frames.frame(rows, changes.COLUMNS)
    table.attrs = attrs | {
        "failed": any(row["verdict"] in changes.REGRESSIONS for row in rows),
        "compared": any(row["verdict"] != "fixed" for row in rows),
        "replayed": then.id,
        "differences": found,
    }
    return table


def _open(run: str, db: PathLike) -> recorded.Recorded:
    if not archives.is_archive(run):
        with Store(db) as store:
            return recorded.read(store, run)
    folder = archives.unpacked(run)
    with Store(folder / archives.RESULTS) as store:
        return recorded.moved(recorded.read(store, "last"), folder)


def _machine(then: recorded.Recorded, given: str | None) -> tuple[str, set[str]]:
    """The name to store the replay under, and with it the run's machines whose times may be compared with ours."""
    if given is not None:
        return given, {given}
    here = npbench.machine.describe()
    alike = [
        place
        for place in then.places.values()
        if all(place["hardware"][key] == here[key] for key in HARDWARE)
    ]
    # A name that the user gave goes with the host: another like it may have been kept apart on purpose.
    ours = (platform.node(), cache.digest(then.id, platform.node()))  # An archive holds only the digest.
    names = [place["hardware"]["name"] for place in alike if place["environment"]["host"] in ours]
    name = next(iter(names), here["name"])
    return name, {name} if alike else set()


def _pinned(template: Job) -> tuple[Job, list[str]]:
    try:
        return template.but(cores=options.cores(template.cores)), []
    except UsageError as error:
        return template.but(cores=()), [
            f"replayed without pinning, because the run's cores cannot be used here ({error})"
        ]


def _use_interpreters(plan: Plan, interpreters: Mapping[str, PathLike]) -> None:
    names = [column.framework.name for column in plan.columns]
    benchmarks = {(case.benchmark.suite, case.benchmark.name): case.benchmark for case in plan.cases}
    for name, python in interpreters.items():
        if name not in names:
            hint = suggestion(name, names, f"it has {', '.join(names)}")
            raise UsageError(f'--python: the run has no framework "{name}"{hint}')
        if not (os.path.isfile(absolute(python)) and os.access(absolute(python), os.X_OK)):
            raise UsageError(f"--python: {python} is not an executable file; give a path like env/bin/python")
        spec = plan.columns[names.index(name)].framework
        spec = dataclasses.replace(spec, info=spec.info | {"python": absolute(python)})
        with Launcher() as launcher:
            (column,) = probe_all(launcher, plan.template, [spec], list(benchmarks.values()))
        plan.columns[names.index(name)] = column


def _compare(
    restaging: Restaging, measured: list[Summary], comparable: set[str], threshold: float
) -> tuple[list[changes.Change], list[str]]:
    missing = restaging.missing(measured)
    now = measured + missing
    here = [cell for cell in restaging.cells if cell["machine"] in comparable]
    rows, notes = changes.between(here, now, threshold, COMPARE_ALPHA, paired=False)
    if others := [cell for cell in restaging.cells if cell["machine"] not in comparable]:
        more, remarks = elsewhere.between(others, now, threshold)
        rows, notes = rows + more, notes + remarks
    rows.sort(key=lambda row: (row["verdict"] not in changes.REGRESSIONS, row["benchmark"], row["framework"]))
    kept = sum(old["status"] == new["status"] for old, new in counterparts(restaging.cells, now))
    notes.append(
        f"{kept} of {words.count(len(restaging.cells), 'cell')} kept the status that they had in the original run"
    )
    # Those that were ok have a row.
    notes += [
        words.failure(cell) for old, cell in counterparts(restaging.cells, missing) if old["status"] != "ok"
    ]
    return rows, notes
