"""Ports against the reference, and the benchmarks themselves, without timing."""

from typing import Any, Literal

import pandas as pd

from npbench import machine
from npbench.api.arguments import Names, PathLike, Paths, Progress, given, texts
from npbench.catalog import known_failures
from npbench.records import BASELINE, Outcome
from npbench.reports import frames
from npbench.runner import local, options
from npbench.runner.cases import Case
from npbench.runner.columns import in_parallel
from npbench.runner.launch import Launcher
from npbench.runner.plan import blank_job, make_plan

COLUMNS = (
    "benchmark",
    "suite",
    "preset",
    "check",
    "framework",
    "variant",
    "origin",
    "status",
    "reason",
    "output",
)


def check(
    benchmarks: Names | None = None,
    frameworks: Names | None = None,
    *,
    file: PathLike | None = None,
    preset: str | None = None,
    variants: Names | None = None,
    origin: Literal["written", "derived", "all"] | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    timeout: float = options.TIMEOUT_S,
    compile_timeout: float | None = None,
    jobs: int | None = None,
    suites: Paths | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Audit each benchmark and compare each port with its reference, in `jobs` processes. Nothing is stored.

    A row's `check` is `audit` or `port`. The frame's `attrs` are those of `run`.
    """
    script = texts(file)[0] if file else None
    request = options.Request(
        texts(suites),
        script,
        texts(benchmarks),
        texts(frameworks),
        preset,
        {},
        texts(variants),
        origin,
        (),
        given(rtol=rtol, atol=atol),
    )
    if jobs is not None:
        options.positive("jobs", jobs, whole=True)
    workers = jobs or machine.usable_cores()
    with Launcher() as launcher:
        plan = make_plan(
            request, blank_job(options.limits(timeout, compile_timeout)), launcher, ("tiny", "S")
        )
        finished: list[Case] = []
        if progress is not None:
            launcher.notify = lambda activity: progress(len(finished), len(plan.cases), activity)

        def examine(case: Case) -> list[dict[str, Any]]:
            audit, trials = local.check(plan, case, launcher, max(1, workers // len(plan.cases)))
            finished.append(case)
            ports = [
                (trial.cell.framework, trial.cell.variant, trial.cell.origin, trial.outcome)
                for trial in trials
            ]
            return [
                _row(case, "audit", BASELINE, "", "", audit),
                *(_row(case, "port", *port) for port in ports),
            ]

        found = [row for batch in in_parallel(launcher, examine, plan.cases, workers) for row in batch]
    asked = {row["status"] for row in found if plan.baseline_asked_for or row["framework"] != BASELINE}
    # What an audit finds is no cell's failure, so no suite can list it. A reference that does not run is one.
    flawed = any(row["check"] == "audit" and row["status"] == "invalid" for row in found)
    cells = [row for row in found if row["check"] == "port" or row["status"] not in ("ok", "invalid")]
    unexpected, notes = known_failures.judge(cells, request.suites)
    failed = asked == {"unavailable"} or flawed or unexpected
    table = frames.frame(found, COLUMNS)
    table.attrs = {"failed": failed, "problems": plan.problems, "notes": [*plan.notes, *notes]}
    return table


def _row(
    case: Case, kind: str, framework: str, variant: str, origin: str, outcome: Outcome
) -> dict[str, Any]:
    values = (case.benchmark.name, case.benchmark.suite, case.preset, kind, framework, variant, origin)
    return dict(zip(COLUMNS, (*values, outcome.status, outcome.reason, outcome.output), strict=True))
