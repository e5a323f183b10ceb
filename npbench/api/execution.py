"""Carrying out one run, and storing each trial as it finishes."""

import contextlib
import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from npbench import cache
from npbench.api import provenance
from npbench.api.arguments import PathLike, Progress
from npbench.catalog import known_failures
from npbench.errors import UsageError
from npbench.records import BASELINE, FAILED, TIMED, Job, Trial
from npbench.reports import cells
from npbench.runner.cases import Case
from npbench.runner.executors import Cluster, open_executor
from npbench.runner.launch import Launcher
from npbench.runner.options import Request
from npbench.runner.order import Order
from npbench.runner.plan import Plan
from npbench.store import rows
from npbench.store.database import Store
from npbench.tracing import Tracer

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Measured:
    """A run's cells. Scripts print them without paying for pandas."""

    cells: list[cells.Summary]
    attrs: dict[str, Any]

    def frame(self) -> "pd.DataFrame":
        from npbench.reports import frames

        table = frames.frame(self.cells, cells.COLUMNS)
        table.attrs = self.attrs
        return table


class _Stop(Exception):
    """A cell failed, and the caller does not want to go on."""


def carry_out(
    request: Request,
    template: Job,
    *,
    db: PathLike,
    label: str | None = None,
    machine: str | None = None,
    resume: bool = False,
    seed: int | None = None,
    tracer: Tracer | None = None,
    cluster: Cluster | None = None,
    progress: Progress | None = None,
    planned: Callable[[Plan], None] = lambda plan: None,
    observe: Callable[[Trial], None] = lambda trial: None,
    reuse_baseline: bool = False,
    stop_at_failure: bool = False,
) -> Measured:
    """Plan a run and measure what `db` does not yet hold of it.

    `planned` may narrow the plan, and `observe` hears of each stored trial. The last two are NPBench's habits.
    """
    tracer = tracer or Tracer()
    template, record = template.but(trace=tracer.level), None
    if resume and (os.path.exists(db) or request == Request()):
        with Store(db) as store:
            if earlier := provenance.find_to_resume(store, request, template, label):
                record, request, template = earlier
                machine = provenance.stored_plan(record).get("machine", machine)
    with Launcher() as launcher, open_executor(cluster, launcher, machine) as executor, tracer:
        plan = executor.plan(request, template)
        planned(plan)
        if record is not None:
            plan.run = record["id"]
        elif resume:
            plan.notes.append("no stored run was asked the same, so this one started afresh")
        with Store(db, write=True) as store:
            stored = store.read(run=plan.run)
            if record is None:
                record = _marked(provenance.new_record(plan, label, machine, seed), cluster, machine)
            else:
                _check_resumable(record, plan, cluster)
            ledger = _Ledger(plan, record, stored, store)
            if progress is not None:
                total = ledger.rounds * sum(
                    plan.size(one, column) for one in plan.cases for column in plan.columns
                )
                launcher.notify = lambda activity: progress(ledger.steps, total, activity)

            def keep(trials: Sequence[Trial]) -> None:
                ledger.save(trials, executor.hosts())
                for trial in trials:
                    tracer.observe(trial)
                    observe(trial)
                    if stop_at_failure and trial.outcome.status in FAILED:
                        raise _Stop

            reuse = reuse_baseline and not plan.baseline_asked_for
            order = Order(
                plan,
                json.loads(record["plan"])["seed"],
                stored,
                lambda case: reuse and ledger.borrow_baseline(case),
            )
            with contextlib.suppress(_Stop):
                executor.measure(plan, order, keep)
            plan.notes += filter(None, [store.finish()])
    plan.notes += tracer.notes
    cache.prune()
    return _outcome(plan, ledger.cells())


def _marked(record: rows.Row, cluster: Cluster | None, machine: str | None) -> rows.Row:
    """A run's row with how it uses a cluster. The address stays out: it will have changed by the next time."""
    if cluster is None:
        return record
    how = {"each_machine": cluster.each_machine, "machine": machine}
    return record | rows.as_row({"plan": json.loads(record["plan"]) | how})


def _check_resumable(record: rows.Row, plan: Plan, cluster: Cluster | None) -> None:
    began = provenance.stored_plan(record)
    each_machine = began.get("each_machine")
    if began["trace"] != plan.template.trace:
        raise UsageError(
            f"resume run {plan.run} as it began: with --trace_level {began['trace'] or 'NO_TRACE'}"
        )
    if each_machine is None and cluster is not None:
        raise UsageError(f"run {plan.run} began on this machine; resume it without --scheduler")
    if bool(each_machine) != (cluster is not None and cluster.each_machine):
        flags = "with --scheduler and" if each_machine else "without"
        raise UsageError(f"resume run {plan.run} as it began: {flags} --each-machine")
    if cluster is None:
        provenance.check_resumable(record, plan)


class _Ledger:
    """A run's rows. They are kept here as well as stored, so that a locked file cannot hold up the report."""

    def __init__(self, plan: Plan, record: rows.Row, stored: rows.Rows, store: Store) -> None:
        self.record, self.store = record, store
        self.rounds = plan.template.protocol.trials
        store.begin_run(record)
        self.batches = [{"runs": [record]}, stored]
        self.steps = len(stored["trials"])

    def save(self, trials: Sequence[Trial], hosts: dict[str, dict[str, Any]]) -> None:
        run = self.record["id"]
        used = [
            rows.as_row({"id": f"{run} {name}", "run": run, "host": name, **hosts[name]})
            for name in {trial.host for trial in trials} - {""}
        ]
        self.batches.append(rows.joined({"hosts": used}, *map(rows.of_trial, trials)))
        self.store.save(self.batches[-1])
        self.steps += sum(1 if one.outcome.status in TIMED else self.rounds - one.round for one in trials)

    def borrow_baseline(self, case: Case) -> bool:
        """Take in the stored baselines of a case, if one of them will do."""
        stored = self.store.newest_valid(
            self.record["machine"],
            self.record["numpy"],
            benchmark=case.benchmark.name,
            framework=BASELINE,
            variant="default",
            suite=case.benchmark.suite,
            digest=case.digest,
            threads=case.threads,
            mode="plain",
            **rows.as_row({"parameters": case.parameters}),
        )
        self.batches.append(stored)
        return bool(stored["cells"])

    def cells(self) -> list[cells.Summary]:
        found = cells.summarise(rows.joined(*self.batches))
        return cells.ordered(cells.latest([cell for cell in found if cell["run"] == self.record["id"]]))


def _outcome(plan: Plan, found: list[cells.Summary]) -> Measured:
    asked = {cell["status"] for cell in found if plan.baseline_asked_for or cell["framework"] != BASELINE}
    nothing_measured = "unavailable" in asked and not asked & set(TIMED)
    failed, notes = known_failures.judge(found, plan.request.suites)
    attrs = {"run": plan.run, "failed": failed or nothing_measured, "problems": plan.problems}
    return Measured(found, attrs | {"notes": [*plan.notes, *notes]})
