"""Carrying out a plan on this machine, one case at a time."""

import dataclasses
import random
from collections.abc import Iterator, Sequence
from pathlib import Path

from npbench.records import TIMED, Outcome, Trial, Variant
from npbench.runner.cases import Case
from npbench.runner.columns import Column, in_parallel
from npbench.runner.launch import Launcher
from npbench.runner.plan import Entry, Plan


def measure(
    plan: Plan, case: Case, columns: Sequence[Column], launcher: Launcher, seed: int
) -> Iterator[Trial]:
    """A case's trials as they finish, in shuffled rounds. A cell that fails gets no more."""
    shuffler = random.Random(f"{seed} {case.benchmark.name} {case.overrides} {case.threads}")
    with launcher.folder() as folder:
        _, entries = _prepare(plan, case, columns, launcher, folder)
        yield from (Trial(entry.cell, 0, entry.task) for entry in entries if isinstance(entry.task, Outcome))
        live = [entry for entry in entries if isinstance(entry.task, Variant)]
        for number in range(plan.template.protocol.trials):
            for entry in shuffler.sample(live, len(live)):
                outcome = _trial(plan, case, entry, launcher, folder, timed=True)
                if outcome.status not in TIMED:
                    live.remove(entry)
                yield Trial(entry.cell, number, outcome)


def check(plan: Plan, case: Case, launcher: Launcher, jobs: int) -> tuple[Outcome, list[Trial]]:
    """The audit of a case's benchmark, and one untimed trial of each cell."""
    with launcher.folder() as folder:
        reference, entries = _prepare(plan, case, plan.columns, launcher, folder)
        if reference.status != "ok":
            return reference, []
        audit = launcher.run(plan.job(case, kind="audit", folder=str(folder)))
        outcomes = in_parallel(
            launcher, lambda entry: _trial(plan, case, entry, launcher, folder), entries, jobs
        )
        return audit, [
            Trial(entry.cell, 0, outcome) for entry, outcome in zip(entries, outcomes, strict=True)
        ]


def _prepare(
    plan: Plan, case: Case, columns: Sequence[Column], launcher: Launcher, folder: Path
) -> tuple[Outcome, list[Entry]]:
    """Run the reference, and list the cells."""
    launcher.notify(f"{case.benchmark.name} · reference")
    reference = launcher.run(plan.job(case, kind="reference", folder=str(folder)))
    failure = dataclasses.replace(reference, reason=f"the reference failed: {reference.reason}")
    entries = []
    for column in columns:
        offer = plan.offer(case, column)
        if offer is None and reference.status == "ok":
            found = launcher.run(
                plan.job(case, kind="discover", folder=str(folder), framework=column.framework)
            )
            offer = [Variant(**one) for one in found.details["variants"]] if found.status == "ok" else found
        for entry in plan.entries(case, column, failure if offer is None else offer):
            doomed = reference.status != "ok" and isinstance(entry.task, Variant)
            entries.append(dataclasses.replace(entry, task=failure) if doomed else entry)
    return reference, entries


def _trial(
    plan: Plan, case: Case, entry: Entry, launcher: Launcher, folder: Path, timed: bool = False
) -> Outcome:
    if isinstance(entry.task, Outcome):
        return entry.task
    launcher.notify(f"{case.benchmark.name} · {entry.cell.framework}/{entry.cell.variant}")
    framework = entry.column.framework
    return launcher.run(
        plan.job(case, kind="trial", folder=str(folder), framework=framework, variant=entry.task, timed=timed)
    )
