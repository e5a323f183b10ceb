"""Ports against the reference, and the benchmarks themselves, without timing."""

import dataclasses
from typing import TypedDict

from npbench import machine
from npbench.arguments import positive
from npbench.measure import local
from npbench.measure.columns import in_parallel
from npbench.measure.launch import Launcher
from npbench.measure.options import CheckOptions
from npbench.measure.plan import plan_here
from npbench.measure.request import KernelRequest
from npbench.measure.work import Case
from npbench.records import BASELINE, Cell, Findings, Outcome
from npbench.suites import known_failures


class Checked(TypedDict):
    benchmark: str
    suite: str
    preset: str
    check: str  # `audit` or `port`
    framework: str
    variant: str
    origin: str
    status: str
    reason: str
    output: str


def check(options: CheckOptions) -> Findings[Checked]:
    request = KernelRequest.of(options)
    workers = (
        machine.usable_cores() if options.jobs is None else int(positive("jobs", options.jobs, whole=True))
    )
    with Launcher() as launcher:
        work = request.select(options.run_settings(), launcher, ("tiny", "S"))
        plan = plan_here(dataclasses.replace(work, tries_decorators=False), launcher)
        finished: list[Case] = []
        if (progress := options.progress) is not None:
            launcher.notify = lambda activity: progress(len(finished), len(plan.cases), activity)

        def examine(case: Case) -> list[Checked]:
            audit, trials = local.check(plan, case, launcher, max(1, workers // len(plan.cases)))
            finished.append(case)
            plan.notes.extend(dict.fromkeys(note for trial in trials for note in trial.notes))
            return [_row(case, None, audit), *(_row(case, trial.cell, trial.outcome) for trial in trials)]

        found = [row for batch in in_parallel(launcher, examine, plan.cases, workers) for row in batch]
    asked = {row["status"] for row in found if plan.work.baseline_asked_for or row["framework"] != BASELINE}
    # What an audit finds is no cell's failure, so no suite can list it. A reference that does not run is one.
    flawed = any(row["check"] == "audit" and row["status"] == "invalid" for row in found)
    cells = [row for row in found if row["check"] == "port" or row["status"] not in ("ok", "invalid")]
    unexpected, notes = known_failures.judge(cells, request.suites)
    failed = asked == {"unavailable"} or flawed or unexpected
    attrs = {"failed": failed, "problems": plan.problems, "notes": [*plan.notes, *notes]}
    return Findings(found, tuple(Checked.__annotations__), attrs)


def _row(case: Case, cell: Cell | None, outcome: Outcome) -> Checked:
    """Without a cell, it is the audit's."""
    return Checked(
        benchmark=case.subject.name,
        suite=case.subject.suite,
        preset=case.preset,
        check="port" if cell else "audit",
        framework=cell.framework if cell else BASELINE,
        variant=cell.variant if cell else "",
        origin=cell.origin if cell else "",
        status=outcome.status,
        reason=outcome.reason,
        output=outcome.output,
    )
