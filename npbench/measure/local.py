"""Carrying out a plan on this machine, one case at a time."""

import contextlib
import dataclasses
import random
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass

from npbench.measure import (
    close_finish,
    derivation,
    exported,
    machine_faults,
    pairs,
    port_precision,
    references,
)
from npbench.measure.columns import Column, in_parallel
from npbench.measure.launch import Launcher, Started, named_image
from npbench.measure.plan import Entry, Plan
from npbench.measure.roofline import Roofline
from npbench.measure.work import Case
from npbench.measure.worker.channel import LOADING
from npbench.records import TIMED, Cell, Job, Outcome, Protocol, Trial, Variant

DECORATOR_S = 60.0


@dataclass(frozen=True)
class Stage:
    """A case whose reference has run, ready for trials of its cells."""

    launcher: Launcher
    job: Job
    reference: Outcome
    entries: list[Entry]

    def trial(self, entry: Entry, number: int = 0, timed: bool = True, paced: Started | None = None) -> Trial:
        """With `paced`, which hears of the worker, it is one of a pair."""
        if isinstance(entry.task, Outcome):
            return Trial(entry.cell, number, entry.task, entry.sources, notes=entry.notes)
        self.launcher.notify(f"{entry.cell.benchmark} · {entry.cell.framework}/{entry.cell.variant}")
        job = self.job.but(kind="trial", framework=entry.column.framework, variant=entry.task, timed=timed)
        # One trial is enough to find a port that does not compute its answer.
        job = job.but(unseen=number == 0, paired=paced is not None)
        outcome = (_try_decorator if entry.task.is_decorator else run_trial)(self.launcher, job, paced)
        return Trial(entry.cell, number, outcome, entry.sources, notes=entry.notes)

    def side(self, entry: Entry, number: int) -> pairs.Side | None:
        """None if it cannot take turns: LoadGen paces a model's queries, and our signals do not reach a container."""
        if self.job.models or named_image(self.job.but(framework=entry.column.framework)):
            return None
        return lambda paced: self.trial(entry, number, paced=paced)


def _try_decorator(launcher: Launcher, job: Job, started: Started | None) -> Outcome:
    """A compiler that meets code which was not written for it may unroll a loop for ever, or crash."""
    seconds = min(job.limits.load_s, max(DECORATOR_S, job.limits.load_s / 10))
    limits = dataclasses.replace(job.limits, load_s=seconds)
    outcome = launcher.run(job.but(settings=job.settings.but(limits=limits)), started)
    gave_up = (
        outcome.status in ("timeout", "crashed", "error")
        and outcome.phase == LOADING
        and not machine_faults.of_machine(outcome.status, outcome.reason, outcome.output)
    )
    return dataclasses.replace(outcome, status="unsupported") if gave_up else outcome


def run_trial(launcher: Launcher, job: Job, started: Started | None = None) -> Outcome:
    assert job.framework is not None and job.variant is not None
    outcome = launcher.run(job, started)
    in_port = outcome.phase == LOADING or outcome.phase.startswith("running")
    is_ours = job.variant.origin == "derived" and job.variant.text is not None
    return (
        derivation.blamed(job.framework, outcome)
        if in_port and is_ours
        else port_precision.excused(job, outcome)
    )


@contextlib.contextmanager
def stage(
    plan: Plan, case: Case, columns: Sequence[Column], launcher: Launcher, reuse: bool = False
) -> Iterator[Stage]:
    offers = [plan.offer(case, column) for column in columns]
    alone = list(columns) == [plan.baseline] and isinstance(offers[0], list) and len(offers[0]) == 1
    # Further examples are for ports, and for the other side of a gate.
    wanted = plan.job(case).but(unseen=not alone or plan.settings.checkout is not None)
    with references.prepared(wanted, launcher, reuse) as (reference, folder):
        job = plan.job(case).but(folder=str(folder))
        failure = references.failure(reference)
        listed = []
        for column, offer in zip(columns, offers, strict=True):
            if offer is None and reference.status == "ok":
                found = launcher.run(job.but(kind="discover", framework=column.framework))
                offer = (
                    [Variant(**one) for one in found.details["variants"]] if found.status == "ok" else found
                )
            listed.append((column, failure if offer is None else offer))
        if reference.status == "ok":
            entries = _with_derived_files(plan, case, listed, launcher, job)
        else:
            entries = [
                dataclasses.replace(entry, task=failure) if isinstance(entry.task, Variant) else entry
                for column, offer in listed
                for entry in plan.entries(case, column, offer)
            ]
        yield Stage(launcher, job, reference, entries)


def _with_derived_files(
    plan: Plan, case: Case, offers: list[tuple[Column, list[Variant] | Outcome]], launcher: Launcher, job: Job
) -> list[Entry]:
    """A case's entries, once its ports are derived and no file of the user's repeats one of them."""
    chosen = {
        column.framework.name: plan.variants(case, offer) if isinstance(offer, list) else []
        for column, offer in offers
    }
    wanted = [
        (column.framework, variant.name)
        for column, _ in offers
        if column.offers is not None  # A class that lists its own ports loads them too.
        for variant in chosen[column.framework.name]
        if variant.origin == "derived" and not variant.is_decorator
    ]
    made = list(zip(wanted, derivation.derive(launcher, job, wanted), strict=True))
    entries = []
    for column, offer in offers:
        framework = column.framework
        derived = {name: result for (spec, name), result in made if spec is framework}
        covered, notes = exported.sort_out(case, framework.name, chosen[framework.name], derived)
        left = [variant for variant in offer if variant not in covered] if isinstance(offer, list) else offer
        for entry in plan.entries(case, column, left):
            result = derived.get(entry.cell.variant) if entry.cell.origin == "derived" else None
            entries.append(
                dataclasses.replace(entry.derived(result) if result else entry, notes=tuple(notes))
            )
    return entries


def measure(
    plan: Plan,
    case: Case,
    columns: Sequence[Column],
    launcher: Launcher,
    seed: int,
    rounds_done: Callable[[Cell], int] = lambda cell: 0,
) -> Generator[Trial, None, None]:
    """A case's trials as they finish, in shuffled rounds. A cell that fails gets no more."""
    shuffler = random.Random(f"{seed} {case.subject.name} {case.overrides} {case.threads}")
    with stage(plan, case, columns, launcher, reuse=not plan.settings.cold) as staged:
        if plan.settings.compilers > 1:
            _compile(staged, [entry for entry in staged.entries if entry.column is not plan.baseline])
        trials = _rounds(plan, staged, shuffler, rounds_done)
        if close_finish.is_wanted(staged.job) and not plan.work.original:
            entries = {entry.cell.id: entry for entry in staged.entries}
            racing = dataclasses.replace(
                staged, job=staged.job.but(settings=staged.job.settings.but(energy=False))
            )
            finish = close_finish.Finish(
                launcher, plan.settings.protocol, lambda cell, number: racing.side(entries[cell.id], number)
            )
            trials = finish.settled(trials)
        yield from trials


def _rounds(
    plan: Plan, staged: Stage, shuffler: random.Random, rounds_done: Callable[[Cell], int]
) -> Iterator[Trial]:
    failed, roofline = set(), Roofline(staged.launcher, staged.job)
    for number in range(plan.settings.protocol.trials):
        for entry in _in_turn(plan, shuffler.sample(staged.entries, len(staged.entries)), number):
            if entry.cell.id not in failed and number >= rounds_done(entry.cell):
                trial = roofline.added(staged.trial(entry, number), entry.column.framework)
                if trial.outcome.status not in TIMED:
                    failed.add(entry.cell.id)
                yield trial


def _compile(staged: Stage, entries: Sequence[Entry]) -> None:
    """Fill the cache. Whatever goes wrong will go wrong again in the trial, and be stored then."""
    settings = staged.job.settings.but(protocol=Protocol(1, 1), validate=False, latency=False, trace="")
    untimed = dataclasses.replace(staged, job=staged.job.but(settings=settings))
    in_parallel(
        staged.launcher,
        lambda entry: untimed.trial(entry, timed=False),
        entries,
        staged.job.settings.compilers,
    )


def _in_turn(plan: Plan, shuffled: list[Entry], number: int) -> list[Entry]:
    """A replay keeps the order of its original."""
    original = plan.work.original
    return sorted(shuffled, key=lambda entry: original.turn(entry.cell, number)) if original else shuffled
