"""Ports against the reference, and the benchmarks themselves, without timing."""

import dataclasses
from typing import TypedDict

from npbench import machine
from npbench.arguments import positive
from npbench.measure import fuzz, local
from npbench.measure.columns import in_parallel
from npbench.measure.launch import Launcher
from npbench.measure.options import CheckOptions
from npbench.measure.plan import Entry, Plan, plan_here
from npbench.measure.request import KernelRequest
from npbench.measure.work import Case
from npbench.records import BASELINE, Cell, Findings, Fuzz, Outcome
from npbench.suites import known_failures


class Checked(TypedDict):
    benchmark: str
    suite: str
    preset: str
    overrides: str
    check: str  # `audit`, `port` or `fuzz`
    framework: str
    variant: str
    origin: str
    status: str
    reason: str
    # Of `fuzz`: as in `Fuzzed`, and the command that repeats a failure.
    cases: int
    skipped: int
    declined: int
    command: str
    output: str


def check(options: CheckOptions) -> Findings[Checked]:
    request, fuzzing = KernelRequest.of(options), fuzz.asked(options.fuzz, options.seed, options.case)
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
            rows = _of_case(plan, case, launcher, fuzzing, max(1, workers // len(plan.cases)))
            finished.append(case)
            return rows

        found = [row for batch in in_parallel(launcher, examine, plan.cases, workers) for row in batch]
    asked = {row["status"] for row in found if plan.work.baseline_asked_for or row["framework"] != BASELINE}
    # What an audit finds is no cell's failure, so no suite can list it. A reference that does not run is one.
    flawed = any(row["check"] == "audit" and row["status"] == "invalid" for row in found)
    cells = [row for row in found if row["check"] != "audit" or row["status"] not in ("ok", "invalid")]
    unexpected, notes = known_failures.judge(cells, request.suites)
    failed = asked == {"unavailable"} or flawed or unexpected
    attrs = {"failed": failed, "problems": plan.problems, "notes": [*plan.notes, *notes]}
    return Findings(found, tuple(Checked.__annotations__), attrs)


def _of_case(plan: Plan, case: Case, launcher: Launcher, fuzzing: Fuzz | None, jobs: int) -> list[Checked]:
    """The audit of its benchmark, one untimed trial of each cell, and the fuzzing of each port that passes."""
    with local.stage(plan, case, plan.columns, launcher) as staged:
        if staged.reference.status != "ok":
            return [_row(case, None, staged.reference)]
        audit = launcher.run(staged.job.but(kind="audit"))
        trials = in_parallel(launcher, lambda entry: staged.trial(entry, timed=False), staged.entries, jobs)
        plan.notes.extend(dict.fromkeys(note for trial in trials for note in trial.notes))
        rows = [_row(case, None, audit), *(_row(case, trial.cell, trial.outcome) for trial in trials)]
        right = [
            entry
            for entry, trial in zip(staged.entries, trials, strict=True)
            if trial.outcome.status == "ok"
            and (entry.cell.framework, entry.cell.variant) != (BASELINE, "default")
        ]
        if fuzzing is None or not right:
            return rows
        drawn = fuzz.draw(launcher, job := staged.job.but(fuzz=fuzzing))

        def fuzzed(entry: Entry) -> Checked:
            launcher.notify(f"{case.subject.name} · {entry.cell.framework}/{entry.cell.variant}: fuzzing")
            own = job.but(framework=entry.column.framework, variant=entry.task)
            found = fuzz.examine(launcher, own, drawn)
            row = _row(case, entry.cell, found.outcome)
            row.update(
                {"check": "fuzz", "cases": found.cases, "skipped": found.skipped, "declined": found.declined}
            )
            row["command"] = (
                fuzz.command(own, case.preset, plan.work.suites, found.flags) if found.flags else ""
            )
            return row

        return rows + in_parallel(launcher, fuzzed, right, jobs)


def _row(case: Case, cell: Cell | None, outcome: Outcome) -> Checked:
    """Without a cell, it is the audit's."""
    return Checked(
        benchmark=case.subject.name,
        suite=case.subject.suite,
        preset=case.preset,
        overrides=case.overrides,
        check="port" if cell else "audit",
        framework=cell.framework if cell else BASELINE,
        variant=cell.variant if cell else "",
        origin=cell.origin if cell else "",
        status=outcome.status,
        reason=outcome.reason,
        cases=0,
        skipped=0,
        declined=0,
        command="",
        output=outcome.output,
    )
