"""The cluster's executor: each case goes whole to one host, and its trials come back together."""

import contextlib
import dataclasses
import functools
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from npbench import cache, machine
from npbench.errors import UsageError
from npbench.records import BASELINE, Job, Outcome, Trial
from npbench.runner.cases import Case
from npbench.runner.cluster import parcels, remote
from npbench.runner.cluster.pool import Lost, Pool
from npbench.runner.cluster.sites import Queue, Site, Task, share_out, with_more_memory
from npbench.runner.columns import Column
from npbench.runner.launch import Launcher
from npbench.runner.options import Request
from npbench.runner.order import Order
from npbench.runner.plan import Plan, settle
from npbench.runner.work import select

# Long enough for a nanny to restart its worker.
PATIENCE_S = 10
MAX_LOSSES = 3


class Distributed(contextlib.ExitStack):
    """Leaving it cancels the tasks that are still out."""

    pool: Pool  # from `plan` on

    def __init__(self, client: Any, launcher: Launcher, each_machine: bool, machine_name: str | None) -> None:
        super().__init__()
        self.client, self.launcher = client, launcher
        self.each_machine, self.machine_name = each_machine, machine_name

    def plan(self, request: Request, template: Job) -> Plan:
        if template.cores:
            raise UsageError(
                "--pin is for this machine; start the Dask workers under taskset, or let Slurm pin them"
            )
        work = select(request, template, self.launcher)
        self.pool = pool = Pool(self.client, work, self.machine_name)
        self.callback(pool.cancel)
        deadline = time.monotonic() + PATIENCE_S
        while pool.busy or not (pool.living() or pool.refused or time.monotonic() > deadline):
            list(pool.wait())
        if not pool.living():
            raise UsageError(
                "no Dask worker can be used: "
                + next(_refusals(pool), f"none has joined in {PATIENCE_S} s; start one")
            )
        found = zip(_best_columns(pool.living()), work.frameworks, strict=True)
        return settle(work, [parcels.moved_back(column, spec) for column, spec in found])

    def hosts(self) -> dict[str, dict[str, Any]]:
        return {site.name: site.described for site in self.pool.sites.values()}

    def measure(self, plan: Plan, order: Order, keep: Callable[[Sequence[Trial]], None]) -> None:
        pool, waiting = self.pool, Queue()
        waiting.add(tasks(plan, order, pool.living(), self.each_machine))
        plan.notes += self._unused(waiting)
        progressed = time.monotonic()
        while waiting or pool.busy:
            for site in pool.idle():
                if task := waiting.take(site):
                    self._send(plan, order, task, site, keep)
                    progressed = time.monotonic()
            for site, task, result in pool.wait():
                if again := self._again(task, site, result):
                    waiting.add([again])
                elif isinstance(result, Lost):
                    reason = f"{MAX_LOSSES} Dask workers failed under this benchmark; the last: {result}"
                    keep(_failed(_part(plan, task, site), site, Outcome("crashed", reason)))
                else:
                    keep(_stamped(result, site))
                progressed = time.monotonic()
            if waiting and not pool.busy and time.monotonic() - progressed > PATIENCE_S:
                waiting.add(self._rerouted(list(waiting.drain()), plan))
        plan.notes += _refusals(pool)

    def _send(
        self, plan: Plan, order: Order, task: Task, site: Site, keep: Callable[[Sequence[Trial]], None]
    ) -> None:
        part = _part(plan, task, site)
        if (threads := part.cases[0].threads) > site.hardware["cores"]:
            keep(
                _failed(part, site, Outcome("unavailable", f"no worker has {threads} cores; lower --threads"))
            )
        else:
            self.launcher.notify(f"{task.case.benchmark.name} on {site.host}")
            self.pool.send(site, task, remote.measure, part, self.pool.digest, order.seed)

    def _again(self, task: Task, site: Site, result: list[Trial] | Lost) -> Task | None:
        """The task once more, if its worker was lost, or if it ran out of memory and a host has more."""
        if isinstance(result, Lost):
            return dataclasses.replace(task, losses=task.losses + 1) if task.losses + 1 < MAX_LOSSES else None
        if self.each_machine or not any("out of memory" in trial.outcome.reason for trial in result):
            return None
        larger = with_more_memory(task, site)
        return larger if any(map(larger.need.met_by, self.pool.living())) else None

    def _rerouted(self, stranded: list[Task], plan: Plan) -> Iterable[Task]:
        """Tasks whose workers have all gone, for another kind of machine."""
        sites = self.pool.living()
        runnable = frozenset().union(*(site.runs for site in sites))
        if self.each_machine or not sites or not all(task.need.frameworks <= runnable for task in stranded):
            raise UsageError(
                f"no Dask worker is left that can run {stranded[0].case.benchmark.name}; what has finished is "
                "stored, so start one and add --resume"
            )
        plan.notes.append("a kind of machine lost all its workers, so the rest ran on another")
        return [
            Task(task.case, frameworks, need, task.losses)
            for task in stranded
            for frameworks, need in share_out(task.frameworks, task.need.cores, sites)
        ]

    def _unused(self, waiting: Queue) -> list[str]:
        used = {need.machine for need in waiting.waiting}
        idle = sorted({site.machine for site in self.pool.living()} - used)
        note = f"not used: {', '.join(idle)}, being unlike the others; --each-machine runs on every kind"
        return [note] if idle and waiting and not self.each_machine else []


def tasks(plan: Plan, order: Order, sites: Sequence[Site], each_machine: bool) -> Iterator[Task]:
    """What is left to do of a plan: once, or once on each kind of machine."""
    asked = frozenset(column.framework.name for column in plan.columns)

    @functools.cache
    def groups(kind: str | None, frameworks: frozenset[str], cores: int) -> list[Any]:
        alike = [site for site in sites if kind in (None, site.machine)]
        found = share_out(frameworks, cores, alike)
        return [(names, dataclasses.replace(need, machine=kind or need.machine)) for names, need in found]

    for kind in sorted({site.machine for site in sites}) if each_machine else [None]:
        for case in plan.cases:
            if left := asked - order.finished(case, kind):
                for frameworks, need in groups(kind, left, case.threads if plan.request.threads else 0):
                    yield Task(case, frameworks, need)


def _best_columns(sites: Sequence[Site]) -> list[Column]:
    """Each framework as some site that can run it has found it."""
    found = zip(*(site.columns for site in sites), strict=True)
    return [min(alike, key=lambda column: column.probe.status != "ok") for alike in found]


def _part(plan: Plan, task: Task, site: Site) -> Plan:
    """The plan for one task, with no more in it than that needs."""
    key = task.case.benchmark.suite, task.case.benchmark.name
    columns = [
        dataclasses.replace(column, offers=column.offers and {key: column.offers[key]})
        for column in site.columns
        if column.framework.name in task.frameworks | {BASELINE}
    ]
    request = dataclasses.replace(plan.request, overrides={})
    return Plan(
        request,
        plan.template,
        [_on_site(task.case, plan, site)],
        columns,
        plan.baseline_asked_for,
        run=plan.run,
    )


def _on_site(case: Case, plan: Plan, site: Site) -> Case:
    """The client's cores say nothing about the site's, but its OMP_NUM_THREADS is the user's wish."""
    if plan.request.threads:
        return case
    wish = machine.thread_wish()
    return dataclasses.replace(case, threads=min(wish, site.hardware["cores"]) if wish else site.threads)


def _failed(part: Plan, site: Site, outcome: Outcome) -> list[Trial]:
    entries = [entry for column in part.columns for entry in part.entries(part.cases[0], column, outcome)]
    return _stamped([Trial(entry.cell, 0, outcome) for entry in entries], site)


def _stamped(trials: list[Trial], site: Site) -> list[Trial]:
    """With ids of their own: a run may hold a cell once for each machine, and a baseline once for each task."""
    salt = os.urandom(8)
    return [
        dataclasses.replace(
            trial, cell=dataclasses.replace(trial.cell, id=cache.digest(trial.cell.id, salt)), host=site.name
        )
        for trial in trials
    ]


def _refusals(pool: Pool) -> Iterator[str]:
    return (f"the worker {address} is left out: {reason}" for address, reason in pool.refused.items())
