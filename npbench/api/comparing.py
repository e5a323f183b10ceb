"""Did anything get slower: between two stored runs, or between two sides measured now?"""

import contextlib
import dataclasses
import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal

import pandas as pd

from npbench.api.arguments import DATABASE, Names, PathLike, Paths, Progress, given, several, sweeps, texts
from npbench.api.inferring import model_request
from npbench.api.provenance import stored_plan
from npbench.api.reading import named
from npbench.catalog.suites import Catalog
from npbench.errors import UsageError
from npbench.records import Job, Trial
from npbench.reports import cells, changes, frames
from npbench.reports.selections import Selections
from npbench.runner import local, options, sides
from npbench.runner.launch import Launcher
from npbench.runner.pairs import different_work, measure_pairs
from npbench.runner.plan import Plan, blank_job, make_plan
from npbench.stats.verdicts import COMPARE_ALPHA
from npbench.store import rows
from npbench.store.database import Store

MIN_PAIRS = 10
MODEL_TIME_S = 1.0  # A gate's evidence is in the number of its trials, not in their length.


def compare(
    base: PathLike,
    new: PathLike,
    *,
    benchmarks: Names | None = None,
    frameworks: Names | None = None,
    threshold: float = 10.0,
    accept: Names | None = None,
    db: PathLike = DATABASE,
    suites: Paths | None = None,
) -> pd.DataFrame:
    """Compare two runs in `db` (an id, a label or `last`), or the latest cells of two database files.

    `threshold` is the smallest change that counts, in percent, and `accept` names what was removed on purpose. The
    frame's `attrs` say whether anything regressed (`failed`), whether there was anything to compare (`compared`),
    and whether a cell looks slower on too few trials to tell (`undecided`).
    """
    share = options.positive("threshold", threshold) / 100
    (old, old_name), (now, new_name) = (_stored(os.fspath(side), db) for side in (base, new))
    both = named(
        named(old.cells + now.cells, "benchmark", benchmarks, suites), "framework", frameworks, suites
    )
    chosen = set(map(id, both))
    found, notes = changes.between(
        [cell for cell in old.cells if id(cell) in chosen],
        [cell for cell in now.cells if id(cell) in chosen],
        share,
        COMPARE_ALPHA,
        paired=False,
        # A failure counts unless the base is known to have left the cell out; an absence only if it is known not to.
        asked_of_base=lambda cell: old.includes(cell, now) is not False,
        asked_of_new=lambda cell: now.includes(cell, old) is True,
    )
    table = _frame(found, notes, [], texts(accept), (old_name, new_name))
    table.attrs["undecided"] = bool(changes.undecided(found, share))
    return table


def gate(
    base: PathLike,
    new: PathLike,
    *,
    benchmarks: Names | None = None,
    frameworks: Names | None = None,
    file: PathLike | None = None,
    preset: str | None = None,
    parameters: Mapping[str, Any] | None = None,
    variants: Names | None = None,
    origin: Literal["written", "derived", "all"] | None = None,
    threads: int | Iterable[int] | None = None,
    pin: int | Iterable[int] | None = None,
    protocol: Literal["smoke", "default", "rigorous"] = "default",
    repeat: int | None = None,
    trials: int | None = None,
    threshold: float = 5.0,
    accept: Names | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    timeout: float = options.TIMEOUT_S,
    compile_timeout: float | None = None,
    models: Names | None = None,
    backends: Names | None = None,
    scenario: Names | None = None,
    settings: Mapping[str, Any] | None = None,
    suites: Paths | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Measure both sides now, in at least `trials` interleaved pairs, and compare them. Nothing is stored.

    A side is a suite folder, a git revision of one (`REV` or `FOLDER@REV`), or a Python interpreter. With `models`,
    `settings` holds further arguments of `infer`, such as `time` and `qps`. `accept` names the benchmarks or ports
    that were removed on purpose, and the benchmarks whose inputs or answers are meant to have changed.
    """
    share = options.positive("threshold", threshold) / 100
    if trials is not None and trials < MIN_PAIRS:
        raise UsageError(f"a gate takes at least {MIN_PAIRS} pairs, not {trials}")
    template = blank_job(options.limits(timeout, compile_timeout)).but(
        protocol=options.protocol(protocol, repeat, trials or MIN_PAIRS), cores=options.cores(several(pin))
    )
    request = options.Request(
        texts(suites),
        os.fspath(file) if file else None,
        texts(benchmarks),
        texts(frameworks),
        preset,
        sweeps(parameters),
        texts(variants),
        origin,
        several(threads) or options.one_per_core(template.cores),
        given(rtol=rtol, atol=atol),
    )
    if models:
        request = _of_models(request, models, backends, {"scenario": scenario, **(settings or {})})
    elif backends or scenario or settings:
        raise UsageError("--backend, --scenario and LoadGen's other flags need --model")
    with sides.SideLauncher() as launcher, launcher.folder() as scratch:
        first, second = sides.resolve((os.fspath(base), os.fspath(new)), request.suites, scratch)
        plans = _plans(first, second, request, template, launcher)
        found, notes = _measure(plans, share, texts(accept), launcher, progress)
    notes = [*dict.fromkeys(plans[0].notes + plans[1].notes), *notes]
    names = (
        _named(first.name, first.commit, first.edited),
        _named(second.name, second.commit, second.edited),
    )
    return _frame(found, notes, plans[1].problems, texts(accept), names)


def _of_models(
    request: options.Request, models: Names, backends: Names | None, flags: dict[str, Any]
) -> options.Request:
    kept = options.Request(request.suites, frameworks=request.frameworks, threads=request.threads)
    if request != kept:
        raise UsageError(
            "--model cannot be combined with benchmarks, presets or their other flags; gate each apart"
        )
    if flags.get("accuracy"):
        raise UsageError(
            "a gate compares times; for accuracy, run `npbench infer --accuracy` twice and `compare`"
        )
    if not flags.get("mlperf_conf") and not flags.get("user_conf"):
        flags = {"time": MODEL_TIME_S} | flags
    return model_request(models, backends or request.frameworks, request.suites, request.threads, **flags)


def _stored(side: str, db: PathLike) -> tuple[Selections, str]:
    is_file = os.path.isfile(side) or side.endswith(".db")
    with Store(side if is_file else db) as store:
        stored = store.read() if is_file else store.read(run=store.resolve_run(side))
    found = cells.latest(cells.summarise(stored))
    used = {cell["run"] for cell in found}
    runs = [run for run in stored["runs"] if run["id"] in used]
    commits = {run["git_commit"] for run in runs}
    requests = {run["id"]: stored_plan(run).get("request", {}) for run in runs}
    return Selections(found, requests), _named(side, commits.pop() if len(commits) == 1 else "")


def _named(side: str, commit: str | None, edited: bool = False) -> str:
    return f"{side} (commit {commit[:12]}{', with uncommitted changes' * edited})" if commit else side


def _plans(
    base: sides.Side, new: sides.Side, request: options.Request, template: Job, launcher: Launcher
) -> tuple[Plan, Plan]:
    """A benchmark or framework that was asked for by name may be one that the change adds or removes."""
    lacking = [_lacking(side, request) for side in (base, new)]
    plans: list[Plan | None] = []
    for side, other, absent in zip((base, new), (new, base), lacking, strict=True):
        one_sided = absent - (lacking[0] & lacking[1])
        kept: dict[str, Any] = {
            kind: tuple(name for name in _parts(getattr(request, kind)) if (kind, name) not in one_sided)
            for kind, _ in one_sided
        }
        asked = dataclasses.replace(request, **kept)
        # A suite whose last benchmark is gone would otherwise stand for all the built-in ones.
        emptied = (
            not (request.benchmarks or request.inference is not None or side.has_benchmarks)
            and other.has_benchmarks
        )
        plans.append(_plan(side, asked, template, launcher) if all(kept.values()) and not emptied else None)
    if not (either := plans[0] or plans[1]):
        raise UsageError("neither side has both a benchmark and a framework of those that were named")
    first, second = (plan or dataclasses.replace(either, cases=[], problems=[], run="none") for plan in plans)
    return first, second


def _parts(names: Iterable[str]) -> list[str]:
    return [part.strip() for name in names for part in name.split(",") if part.strip()]


def _lacking(side: sides.Side, request: options.Request) -> set[tuple[str, str]]:
    catalog, absent = Catalog(side.suites), set()
    for kind in ("benchmarks", "frameworks") if request.inference is None else ():
        for name in _parts(getattr(request, kind)):
            try:
                getattr(catalog, kind)([name])
            except UsageError:
                absent.add((kind, name))
    return absent


def _plan(side: sides.Side, request: options.Request, template: Job, launcher: Launcher) -> Plan:
    file = request.script or next(iter((request.inference or {}).get("model_path", ())), None)
    if file and side.python is None:
        raise UsageError(f"{file} would be the same on both sides; with a file, name two interpreters")
    job = template.but(python=side.python, checkout=side.checkout)
    plan = make_plan(dataclasses.replace(request, suites=side.suites), job, launcher)
    probe = plan.columns[0].probe
    if side.python and probe.status != "ok" and (plan.baseline or probe.status != "unavailable"):
        cause = (probe.output.strip() or probe.reason).splitlines()[-1]
        raise UsageError(f"{side.name}: is not Python 3.11 or later with NumPy: {cause}")
    # The working tree may be an added suite too, and must not lend a side the benchmarks that it lacks.
    plan.cases = [case for case in plan.cases if side.holds(case.benchmark.kernels)]
    return plan


def _measure(
    plans: tuple[Plan, Plan],
    threshold: float,
    accept: tuple[str, ...],
    launcher: Launcher,
    progress: Progress | None,
) -> tuple[list[changes.Change], list[str]]:
    def keep(side: int, trial: Trial) -> None:
        batches[side].append(rows.of_trial(trial))

    columns = [
        [column for column in plan.columns if plan.baseline_asked_for or column is not plan.baseline]
        for plan in plans
    ]
    # Without -f, a side leaves out what it cannot load; but to have lost a framework is a regression.
    columns[1] += [
        one for one in plans[1].missing if one.framework.name in {c.framework.name for c in columns[0]}
    ]
    cases = [
        {changes.case_key(case.benchmark.name, case.parameters, case.threads): case for case in plan.cases}
        for plan in plans
    ]
    names = list(cases[0] | cases[1])
    count = sum(plans[0].size(case, column) for case in plans[0].cases for column in columns[0])
    blank = {"started": 0, "label": None, "machine": "", "numpy": ""}
    batches: list[list[rows.Rows]] = [[{"runs": [blank | {"id": plan.run}]}] for plan in plans]
    changed, notes, done = {}, [], 0
    if progress is not None:
        launcher.notify = lambda activity: progress(done, len(names), activity)
    for current in names:
        with contextlib.ExitStack() as stack:
            stages = {
                side: stack.enter_context(
                    local.stage(plans[side], cases[side][current], columns[side], launcher)
                )
                for side in (0, 1)
                if current in cases[side]
            }
            if comparable := len(stages) == 2:
                inputs, answer = different_work(stages[0], stages[1])
                benchmark = cases[0][current].benchmark.name
                if answer and changes.is_accepted(
                    accept, benchmark
                ):  # On the same inputs, its times still count.
                    notes.append(f"accepted for {benchmark}: {answer}")
                elif inputs or answer:
                    changed[current], comparable = inputs or answer, False
            if comparable:
                measure_pairs(
                    (stages[0], stages[1]), plans[0].template.protocol.trials, count, threshold, keep
                )
            else:
                for side, stage in stages.items():
                    for entry in stage.entries:
                        keep(side, stage.trial(entry))
        done += 1
    old, now = (cells.summarise(rows.joined(*side)) for side in batches)
    found, remarks = changes.of_gate(old, now, threshold, changed)
    return found, notes + remarks


def _frame(
    found: list[changes.Change],
    notes: list[str],
    problems: list[str],
    accept: tuple[str, ...],
    names: tuple[str, str],
) -> pd.DataFrame:
    found, advice = changes.accept(found, accept)
    table = frames.frame(found, changes.COLUMNS)
    table.attrs = {
        "failed": any(row["verdict"] in changes.REGRESSIONS for row in found),
        "compared": any(row["verdict"] not in changes.UNCOMPARED for row in found),
        "notes": advice + notes,
        "problems": problems,
        "sides": names,
    }
    return table
