"""The cluster's executor: each case goes whole to one host, and its trials come back together."""

import contextlib
import dataclasses
import functools
import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from npbench import cache, machine
from npbench.errors import UsageError
from npbench.measure import machine_faults
from npbench.measure.cluster import remote, source_archive
from npbench.measure.cluster.pool import Lost, Pool
from npbench.measure.cluster.sites import Queue, Site, Task, away_from, share_out, with_more_memory
from npbench.measure.columns import Column
from npbench.measure.launch import Launcher
from npbench.measure.plan import Plan, plan_with
from npbench.measure.resuming import Remaining
from npbench.measure.work import Case, Work
from npbench.records import BASELINE, TIMED, Outcome, Trial
from npbench.results.store import rows

# Long enough for a nanny to restart its worker.
PATIENCE_S = 10
MAX_LOSSES = 3
# A host that has failed this many benchmarks in a row through its own fault gets no more.
MAX_FAULTS = 3


class Distributed(contextlib.ExitStack):
    """Leaving it cancels the tasks that are still out."""

    pool: Pool  # from `plan` on

    def __init__(self, client: Any, launcher: Launcher, each_machine: bool, machine_name: str | None) -> None:
        super().__init__()
        self.client, self.launcher = client, launcher
        self.each_machine, self.machine_name = each_machine, machine_name
        self._waiting = Queue()
        self._kinds: set[str] = set()  # of machine, to which work has been given
        self._faults: dict[Site, set[str]] = defaultdict(set)  # the benchmarks failed since the last success

    def plan(self, work: Work) -> Plan:
        if work.settings.cores:
            raise UsageError(
                "--pin is for this machine; start the Dask workers under taskset, or let Slurm pin them"
            )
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
        return plan_with(work, [source_archive.moved_back(column, spec) for column, spec in found])

    def hosts(self) -> dict[str, rows.Place]:
        return {site.name: rows.place(site.described) for site in self.pool.sites.values()}

    def measure(self, plan: Plan, remaining: Remaining, keep: Callable[[Sequence[Trial]], None]) -> None:
        pool, waiting = self.pool, self._waiting
        self._share_out(plan, remaining)
        progressed = time.monotonic()
        while waiting or pool.busy:
            for site in pool.idle():
                if task := waiting.take(site):
                    self._send(plan, remaining, task, site, keep)
                    progressed = time.monotonic()
            for site, task, result in pool.wait():
                if trials := self._receive(plan, task, site, result):
                    keep(trials)
                progressed = time.monotonic()
            if self.each_machine:
                self._share_out(plan, remaining)
            if waiting and not pool.busy and time.monotonic() - progressed > PATIENCE_S:
                self._queue(self._rerouted(list(waiting.drain()), plan))
                progressed = time.monotonic()
        if unused := self._unused(pool.sites.values()):
            plan.notes.append(f"{unused}; --each-machine runs on every kind")
        plan.notes[:] = dict.fromkeys([*plan.notes, *_refusals(pool), *pool.mismatches])

    def _share_out(self, plan: Plan, remaining: Remaining) -> None:
        """Queue the plan for the kinds of machine that have had none of it."""
        if sites := [site for site in self.pool.living() if site.machine not in self._kinds]:
            self._queue(tasks(plan, remaining, sites, self.each_machine))
            self._kinds |= {site.machine for site in sites if self.each_machine}

    def _queue(self, found: Iterable[Task]) -> None:
        for task in found:
            self._waiting.add([task])
            self._kinds |= {task.need.machine} - {""}

    def _send(
        self,
        plan: Plan,
        remaining: Remaining,
        task: Task,
        site: Site,
        keep: Callable[[Sequence[Trial]], None],
    ) -> None:
        part = _part(plan, task, site)
        if (threads := part.cases[0].threads) > site.hardware["cores"]:
            keep(
                _failed(part, site, Outcome("unavailable", f"no worker has {threads} cores; lower --threads"))
            )
        else:
            self._kinds.add(site.machine)
            unused = self._unused(self.pool.living())
            self.launcher.notify(f"{task.case.subject.name} on {site.host}" + f" ({unused})" * bool(unused))
            self.pool.send(site, task, remote.measure, part, self.pool.digest, remaining.seed)

    def _receive(
        self, plan: Plan, task: Task, site: Site, result: list[Trial] | remote.Fault | Lost
    ) -> list[Trial]:
        """The trials to store of a task that has ended; none if it goes back into the queue."""
        if isinstance(result, Lost):
            return self._after_loss(plan, task, site, result)
        if isinstance(result, remote.Fault):
            return self._after_fault(plan, task, site, result.reason, [])
        if spoilt := next(filter(_is_fault, result), None):
            return self._after_fault(plan, task, site, spoilt.outcome.reason, result)
        self._faults[site].clear()
        if again := self._second_try(task, site, result):
            self._waiting.add([again])
            return []
        if any(trial.outcome.status in TIMED for trial in result):
            notes = [
                f"{task.case.subject.name} failed on {other.host} and was measured on {site.host}: {reason}"
                for other, reason in task.failures
            ]
            plan.notes.extend(notes)
        return _stamped(result, site)

    def _after_loss(self, plan: Plan, task: Task, site: Site, lost: Lost) -> list[Trial]:
        task = dataclasses.replace(task, losses=task.losses + 1)
        if task.losses < MAX_LOSSES:
            self._waiting.add([away_from(site, task, self.pool.living(), any_kind=False) or task])
            return []
        reason = f"{MAX_LOSSES} {machine_faults.WORKERS_DIED}, the last on {site.host} ({lost})"
        return _failed(_part(plan, task, site), site, Outcome("crashed", reason))

    def _after_fault(
        self, plan: Plan, task: Task, site: Site, reason: str, trials: list[Trial]
    ) -> list[Trial]:
        """A host's fault is no cell's verdict. If no other host is left, the frameworks that it spared are stored."""
        name = task.case.subject.name
        self._faults[site].add(name)
        if len(self._faults[site]) >= MAX_FAULTS:
            self.pool.leave_out(site, f"{site.host} failed {MAX_FAULTS} benchmarks in a row: {reason}")
        task = dataclasses.replace(task, failures=(*task.failures, (site, reason)))
        if again := away_from(site, task, self.pool.living(), any_kind=not self.each_machine):
            self._waiting.add([again])
            return []
        plan.problems.append(
            f"{name} is incomplete, because it failed on {site.host} and no other host can take it: {reason}; "
            "repair the host or add one, and run again with --resume"
        )
        spoilt = {trial.cell.framework for trial in trials if _is_fault(trial)}
        spared = [trial for trial in trials if trial.cell.framework not in spoilt]
        return _stamped(spared, site) if spared and BASELINE not in spoilt else []

    def _second_try(self, task: Task, site: Site, trials: list[Trial]) -> Task | None:
        """The task for a host with more memory if it ran out, or for one other host if nothing of it worked."""
        outcomes = [trial.outcome for trial in trials]
        if not self.each_machine and any("out of memory" in outcome.reason for outcome in outcomes):
            larger = with_more_memory(task, site)
            return larger if any(map(larger.need.met_by, self.pool.living())) else None
        failed = [outcome for outcome in outcomes if outcome.status in ("error", "crashed")]
        if task.failures or not failed or any(outcome.status in TIMED for outcome in outcomes):
            return None
        task = dataclasses.replace(task, failures=((site, failed[0].reason),))
        return away_from(site, task, self.pool.living(), any_kind=False)

    def _rerouted(self, stranded: list[Task], plan: Plan) -> Iterator[Task]:
        """Tasks whose workers have all gone, for whichever are left."""
        for task in stranded:
            sites = [
                site
                for site in self.pool.living()
                if site.machine == task.need.machine or not self.each_machine
            ]
            if not sites or not task.need.frameworks <= frozenset().union(*(site.runs for site in sites)):
                why = "".join(f" ({refusal})" for refusal in list(_refusals(self.pool))[-1:])
                raise UsageError(
                    f"no Dask worker is left that can run {task.case.subject.name}{why}; what has finished is "
                    "stored, so start one and add --resume"
                )
            for frameworks, need in share_out(task.frameworks, task.need.cores, sites):
                if task.need.machine not in ("", need.machine):
                    plan.notes.append(
                        "all workers of one kind of machine were lost, so their remaining cells ran on another kind"
                    )
                yield dataclasses.replace(task, frameworks=frameworks, need=need)

    def _unused(self, sites: Iterable[Site]) -> str:
        """Whenever they joined, the hosts that get no work because their hardware differs."""
        idle = sorted({f"{site.host} ({site.machine})" for site in sites if site.machine not in self._kinds})
        return (
            f"not used, because their hardware differs from the others': {', '.join(idle)}"
            if idle and self._kinds
            else ""
        )


def tasks(plan: Plan, remaining: Remaining, sites: Sequence[Site], each_machine: bool) -> Iterator[Task]:
    """What is left to do of a plan: once, or once on each kind of machine."""
    asked = frozenset(column.framework.name for column in plan.columns)

    @functools.cache
    def groups(kind: str | None, frameworks: frozenset[str], cores: int) -> list[Any]:
        alike = [site for site in sites if kind in (None, site.machine)]
        found = share_out(frameworks, cores, alike)
        return [(names, dataclasses.replace(need, machine=kind or need.machine)) for names, need in found]

    for kind in sorted({site.machine for site in sites}) if each_machine else [None]:
        for case in plan.cases:
            if left := asked - remaining.finished(case, kind):
                for frameworks, need in groups(kind, left, case.threads if plan.work.names_threads else 0):
                    yield Task(case, frameworks, need)


def _best_columns(sites: Sequence[Site]) -> list[Column]:
    """Each framework as some site that can run it has found it."""
    found = zip(*(site.columns for site in sites), strict=True)
    return [min(alike, key=lambda column: column.probe.status != "ok") for alike in found]


def _part(plan: Plan, task: Task, site: Site) -> Plan:
    """The plan for one task, with no more in it than that needs."""
    key = task.case.subject.suite, task.case.subject.name
    columns = [
        dataclasses.replace(column, offers=column.offers and {key: column.offers[key]})
        for column in site.columns
        if column.framework.name in task.frameworks | {BASELINE}
    ]
    work = dataclasses.replace(plan.work, cases=[_on_site(task.case, plan, site)], problems=[], notes=[])
    return Plan(work, columns, run=plan.run)


def _on_site(case: Case, plan: Plan, site: Site) -> Case:
    """The client's cores say nothing about the site's, but its OMP_NUM_THREADS is the user's wish."""
    if plan.work.names_threads:
        return case
    wish = machine.thread_wish()
    return dataclasses.replace(case, threads=min(wish, site.hardware["cores"]) if wish else site.threads)


def _failed(part: Plan, site: Site, outcome: Outcome) -> list[Trial]:
    entries = [entry for column in part.columns for entry in part.entries(part.cases[0], column, outcome)]
    return _stamped([Trial(entry.cell, 0, outcome) for entry in entries], site)


def _is_fault(trial: Trial) -> bool:
    return machine_faults.of_machine(trial.outcome.status, trial.outcome.reason, trial.outcome.output)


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
