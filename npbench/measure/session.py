"""Carrying out one run, and storing each trial as it finishes."""

import contextlib
import dataclasses
import os
import statistics
from collections.abc import Sequence
from typing import Protocol

from npbench import cache, keys
from npbench.arguments import Result
from npbench.measure import provenance
from npbench.measure.executors import Cluster, open_executor
from npbench.measure.launch import Launcher
from npbench.measure.options import SessionOptions
from npbench.measure.plan import Plan
from npbench.measure.resuming import Remaining
from npbench.measure.work import Case, Request, Work
from npbench.records import BASELINE, TIMED, Findings, RunSettings, Trial
from npbench.results import summaries, words
from npbench.results.store import rows
from npbench.results.store.database import Store
from npbench.results.summaries import Summary
from npbench.suites import known_failures


class Stop(Exception):
    """A watcher raises this to end the run with what it has."""


class Watcher(contextlib.AbstractContextManager[object], Protocol):
    """Surrounds the measuring, and hears of each trial once it is stored."""

    notes: list[str]

    def observe(self, trial: Trial) -> None: ...


def run(
    request: Request, settings: RunSettings, options: SessionOptions, *watchers: Watcher
) -> Findings[Summary]:
    """Measure what `request` names."""
    with Session(request, settings, options) as session:
        return session.measure(session.plan(request.select(settings, session.launcher)), *watchers)


class Session(contextlib.ExitStack):
    """The workers and the database of one run, which is an earlier one if it is resumed."""

    def __init__(self, request: Request, settings: RunSettings, options: SessionOptions) -> None:
        super().__init__()
        self.request, self.options = request, options
        self.cluster = Cluster.asked(options.scheduler, options.client, options.each_machine)
        self.earlier: rows.RunRow | None = None
        self.machine = options.machine
        if options.resume and os.path.exists(options.db):
            with Store(options.db) as store:
                self.earlier = provenance.find_to_resume(store, request, settings, options.label)
        if self.earlier is not None:
            self.machine = rows.stored_plan(self.earlier).get("machine", self.machine)
        with contextlib.ExitStack() as stack:
            self.launcher = stack.enter_context(Launcher())
            self.executor = stack.enter_context(open_executor(self.cluster, self.launcher, self.machine))
            self.push(stack.pop_all())

    def plan(self, work: Work) -> Plan:
        plan = self.executor.plan(work)
        if self.earlier is not None:
            provenance.check_resumable(self.earlier, plan, self.cluster)
            return dataclasses.replace(plan, run=self.earlier["id"])
        if self.options.resume:
            plan.notes.append("no stored run has the same flags, so this one started afresh")
        return plan

    def measure(self, plan: Plan, *watchers: Watcher) -> Findings[Summary]:
        """Measure what the database does not yet hold of the plan, and return all of the run's cells."""
        record = self.earlier or provenance.new_record(
            self.request, plan, self.options.label, self.machine, self.cluster
        )
        with contextlib.ExitStack() as watching:
            for watcher in watchers:
                watching.enter_context(watcher)
            with Store(self.options.db, write=True) as store:
                ledger = _Ledger(plan, record, store)
                with contextlib.suppress(Stop):
                    self._measure(plan, ledger, watchers)
                plan.notes.extend(filter(None, [store.finish()]))
        cache.prune()
        return _judged(plan, ledger.cells(), [note for watcher in watchers for note in watcher.notes])

    def _measure(self, plan: Plan, ledger: "_Ledger", watchers: Sequence[Watcher]) -> None:
        if (progress := self.options.progress) is not None:
            cells = sum(plan.size(case, column) for case in plan.cases for column in plan.columns)
            self.launcher.notify = lambda activity: progress(ledger.steps, ledger.rounds * cells, activity)

        def keep(trials: Sequence[Trial]) -> None:
            ledger.save(trials, self.executor.hosts())
            for trial in trials:
                plan.notes.extend(trial.notes)
                if not trial.round or trial.outcome.status not in TIMED:
                    self.launcher.notify(_result(trial))
                for watcher in watchers:
                    watcher.observe(trial)

        seed = rows.stored_plan(ledger.record)["seed"]
        self.executor.measure(plan, Remaining(plan, seed, ledger.stored, ledger.borrow_baseline), keep)


class _Ledger:
    """A run's rows. They are kept here as well as stored, so that a locked file cannot hold up the report."""

    def __init__(self, plan: Plan, record: rows.RunRow, store: Store) -> None:
        self.record, self.store = record, store
        self.rounds = plan.settings.protocol.trials
        self.borrows = plan.work.reuses_baseline and not plan.work.baseline_asked_for
        self.stored = store.read(run=plan.run)
        store.begin_run(record)
        self.batches = [rows.only(runs=[record]), self.stored]
        self.steps = len(self.stored["trials"])

    def save(self, trials: Sequence[Trial], hosts: dict[str, rows.Place]) -> None:
        run = self.record["id"]
        used = [
            rows.HostRow(id=f"{run} {name}", run=run, host=name, **hosts[name])
            for name in {trial.host for trial in trials} - {""}
        ]
        self.batches.append(rows.joined(rows.only(hosts=used), *map(rows.of_trial, trials)))
        self.store.save(self.batches[-1])
        self.steps += sum(1 if one.outcome.status in TIMED else self.rounds - one.round for one in trials)

    def borrow_baseline(self, case: Case) -> bool:
        """Take in the stored baselines of a case, if one of them will do."""
        if not self.borrows:
            return False
        wanted = case.columns | {"mode": "plain"}
        stored = self.store.newest_valid(
            self.record["machine"],
            self.record["numpy"],
            framework=BASELINE,
            variant="default",
            **{name: rows.column(wanted[name]) for name in keys.SAME_WORK},
        )
        self.batches.append(stored)
        return bool(stored["cells"])

    def cells(self) -> list[Summary]:
        found = summaries.summarise(rows.joined(*self.batches))
        return summaries.ordered(
            summaries.latest([cell for cell in found if cell["run"] == self.record["id"]])
        )


def _result(trial: Trial) -> Result:
    cell, outcome = trial.cell, trial.outcome
    found: list[str] = [outcome.status]
    if outcome.samples_ns:
        found.append(words.seconds(statistics.median(outcome.samples_ns) / 1e9))
    if outcome.cache == "cold" and outcome.load_s:
        found.append(f"compiled in {words.seconds(outcome.load_s)}")
    return Result(f"{words.case(vars(cell))} · {words.port(vars(cell))}: {', '.join(found)}")


def _judged(plan: Plan, cells: list[Summary], notes: list[str]) -> Findings[Summary]:
    asked = {
        cell["status"] for cell in cells if plan.work.baseline_asked_for or cell["framework"] != BASELINE
    }
    nothing_measured = "unavailable" in asked and not asked & set(TIMED)
    failed, expected = known_failures.judge(cells, plan.work.suites)
    attrs = {"run": plan.run, "failed": failed or nothing_measured, "problems": plan.problems}
    return Findings(
        cells, summaries.COLUMNS, attrs | {"notes": [*dict.fromkeys(plan.notes + notes), *expected]}
    )
