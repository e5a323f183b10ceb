"""Did anything get slower: between two stored runs, or between two sides measured now?"""

import dataclasses
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from npbench.api.arguments import DATABASE, Names, PathLike, Paths, Progress, given, several, sweeps, texts
from npbench.api.inferring import model_request
from npbench.api.reading import named
from npbench.errors import UsageError
from npbench.records import Job, Trial
from npbench.reports import cells, changes, frames
from npbench.runner import local, options, sides
from npbench.runner.cases import Case
from npbench.runner.launch import Launcher
from npbench.runner.pairs import measure_pairs
from npbench.runner.plan import Plan, blank_job, make_plan
from npbench.stats.verdicts import COMPARE_ALPHA, GATE_ALPHA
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
    db: PathLike = DATABASE,
    suites: Paths | None = None,
) -> pd.DataFrame:
    """Compare two runs in `db` (an id, a label or `last`), or the latest cells of two database files.

    `threshold` is the smallest change that counts, in percent. The frame's `attrs` say whether anything regressed
    (`failed`) and whether there was anything to compare (`compared`).
    """
    share = options.positive("threshold", threshold) / 100
    old, now = (_stored(os.fspath(side), db) for side in (base, new))
    old = named(named(old, "benchmark", benchmarks, suites), "framework", frameworks, suites)
    return _frame(*changes.between(old, now, share, COMPARE_ALPHA, paired=False), [])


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
    `settings` holds further arguments of `infer`, such as `time` and `qps`.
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
    with Launcher() as launcher, launcher.folder() as first, launcher.folder() as second:
        plans = (
            _plan(base, request, template, launcher, first),
            _plan(new, request, template, launcher, second),
        )
        old, now = _measure(plans, share, launcher, progress)
    found, notes = changes.between(old, now, share, GATE_ALPHA, paired=True)
    only = sorted({case.benchmark.name for case in plans[0].cases} - {cell["benchmark"] for cell in old})
    notes += [f"not compared: {', '.join(only)}, which the new side lacks at these parameters"] * bool(only)
    return _frame(found, [*dict.fromkeys(plans[0].notes + plans[1].notes), *notes], plans[1].problems)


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


def _stored(side: str, db: PathLike) -> list[cells.Summary]:
    is_file = os.path.isfile(side) or side.endswith(".db")
    with Store(side if is_file else db) as store:
        return cells.latest(
            cells.summarise(store.read() if is_file else store.read(run=store.resolve_run(side)))
        )


def _plan(text: PathLike, request: options.Request, template: Job, launcher: Launcher, scratch: Path) -> Plan:
    side = sides.resolve(os.fspath(text), request.suites, scratch)
    file = request.script or next(iter((request.inference or {}).get("model_path", ())), None)
    if file and side.python is None:
        raise UsageError(f"{file} would be the same on both sides; with a file, name two interpreters")
    plan = make_plan(
        dataclasses.replace(request, suites=side.suites), template.but(python=side.python), launcher
    )
    probe = plan.columns[0].probe
    if side.python and probe.status != "ok" and (plan.baseline or probe.status != "unavailable"):
        cause = (probe.output.strip() or probe.reason).splitlines()[-1]
        raise UsageError(f"{text}: is not Python 3.11 or later with NumPy: {cause}")
    return plan


def _measure(
    plans: tuple[Plan, Plan], threshold: float, launcher: Launcher, progress: Progress | None
) -> list[list[cells.Summary]]:
    def name(case: Case) -> str:
        return repr((case.benchmark.name, sorted(case.parameters.items()), case.threads))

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
    news = {name(case): case for case in plans[1].cases}
    shared = [(case, news[name(case)]) for case in plans[0].cases if name(case) in news]
    count = sum(plans[0].size(case, column) for case, _ in shared for column in columns[0])
    blank = {"started": 0, "label": None, "machine": "", "numpy": ""}
    batches: list[list[rows.Rows]] = [[{"runs": [blank | {"id": plan.run}]}] for plan in plans]
    done = 0
    if progress is not None:
        launcher.notify = lambda activity: progress(done, len(shared), activity)
    for old, new in shared:
        with (
            local.stage(plans[0], old, columns[0], launcher) as first,
            local.stage(plans[1], new, columns[1], launcher) as second,
        ):
            measure_pairs((first, second), plans[0].template.protocol.trials, count, threshold, keep)
        done += 1
    return [cells.summarise(rows.joined(*side)) for side in batches]


def _frame(found: list[dict[str, Any]], notes: list[str], problems: list[str]) -> pd.DataFrame:
    table = frames.frame(found, changes.COLUMNS)
    table.attrs = {
        "failed": any(row["verdict"] in changes.REGRESSIONS for row in found),
        "compared": any(row["verdict"] != "fixed" for row in found),
        "notes": notes,
        "problems": problems,
    }
    return table
