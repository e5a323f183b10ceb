"""Carrying out a plan on this machine, one case at a time."""

import contextlib
import dataclasses
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from npbench.records import TIMED, Job, Outcome, Protocol, Trial, Variant
from npbench.runner import references
from npbench.runner.cases import Case
from npbench.runner.columns import Column, in_parallel
from npbench.runner.launch import Launcher
from npbench.runner.plan import Entry, Plan


@dataclass(frozen=True)
class Stage:
    """A case whose reference has run, ready for trials of its cells."""

    launcher: Launcher
    job: Job
    reference: Outcome
    entries: list[Entry]

    def trial(self, entry: Entry, number: int = 0, timed: bool = True) -> Trial:
        if isinstance(entry.task, Outcome):
            return Trial(entry.cell, number, entry.task, entry.sources)
        self.launcher.notify(f"{entry.cell.benchmark} · {entry.cell.framework}/{entry.cell.variant}")
        job = self.job.but(kind="trial", framework=entry.column.framework, variant=entry.task, timed=timed)
        # One trial is enough to find a port that does not compute its answer.
        return Trial(entry.cell, number, self.launcher.run(job.but(unseen=number == 0)), entry.sources)


@contextlib.contextmanager
def stage(
    plan: Plan, case: Case, columns: Sequence[Column], launcher: Launcher, reuse: bool = False
) -> Iterator[Stage]:
    offers = [plan.offer(case, column) for column in columns]
    alone = list(columns) == [plan.baseline] and isinstance(offers[0], list) and len(offers[0]) == 1
    # Further examples are for ports, and for the other side of a gate.
    wanted = plan.job(case).but(unseen=not alone or plan.template.checkout is not None)
    with references.prepared(wanted, launcher, reuse) as (reference, folder):
        job = plan.job(case).but(folder=str(folder))
        failure = dataclasses.replace(reference, reason=f"the reference failed: {reference.reason}")
        entries = []
        for column, offer in zip(columns, offers, strict=True):
            if offer is None and reference.status == "ok":
                found = launcher.run(job.but(kind="discover", framework=column.framework))
                offer = (
                    [Variant(**one) for one in found.details["variants"]] if found.status == "ok" else found
                )
            for entry in plan.entries(case, column, failure if offer is None else offer):
                doomed = reference.status != "ok" and isinstance(entry.task, Variant)
                entries.append(dataclasses.replace(entry, task=failure) if doomed else entry)
        yield Stage(launcher, job, reference, entries)


def measure(
    plan: Plan,
    case: Case,
    columns: Sequence[Column],
    launcher: Launcher,
    seed: int,
    done: Mapping[str, int],
    keep: Callable[[Trial], None],
) -> None:
    """Hand `keep` a case's trials as they finish, in shuffled rounds, after the `done` rounds of each cell.

    A cell that fails gets no more.
    """
    rounds = plan.template.protocol.trials
    if done and _finished(plan, case, columns, done):
        return
    shuffler = random.Random(f"{seed} {case.benchmark.name} {case.overrides} {case.threads}")
    with stage(plan, case, columns, launcher, reuse=not plan.template.cold) as staged:
        if plan.template.compilers > 1:
            _compile(staged, [entry for entry in staged.entries if entry.column is not plan.baseline])
        failed = set()
        for number in range(rounds):
            shuffled = shuffler.sample(staged.entries, len(staged.entries))
            for entry in plan.arrange(shuffled, number) if plan.arrange else shuffled:
                if entry.cell.id not in failed and number >= done.get(entry.cell.id, 0):
                    trial = staged.trial(entry, number)
                    if trial.outcome.status not in TIMED:
                        failed.add(entry.cell.id)
                    keep(trial)


def check(plan: Plan, case: Case, launcher: Launcher, jobs: int) -> tuple[Outcome, list[Trial]]:
    """The audit of a case's benchmark, and one untimed trial of each cell."""
    with stage(plan, case, plan.columns, launcher) as staged:
        if staged.reference.status != "ok":
            return staged.reference, []
        audit = launcher.run(staged.job.but(kind="audit"))
        return audit, in_parallel(
            launcher, lambda entry: staged.trial(entry, timed=False), staged.entries, jobs
        )


def _compile(staged: Stage, entries: Sequence[Entry]) -> None:
    """Fill the cache. Whatever goes wrong will go wrong again in the trial, and be stored then."""
    untimed = dataclasses.replace(
        staged, job=staged.job.but(protocol=Protocol(1, 1), validate=False, latency=False, trace="")
    )
    in_parallel(
        staged.launcher, lambda entry: untimed.trial(entry, timed=False), entries, staged.job.compilers
    )


def _finished(plan: Plan, case: Case, columns: Sequence[Column], done: Mapping[str, int]) -> bool:
    for column in columns:
        offer = plan.offer(case, column)
        if offer is None:
            return False
        if any(
            done.get(entry.cell.id, 0) < plan.template.protocol.trials
            for entry in plan.entries(case, column, offer)
        ):
            return False
    return True
