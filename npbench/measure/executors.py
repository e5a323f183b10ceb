"""Where a plan is carried out: on this machine, or on a cluster behind the same interface."""

import contextlib
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

from npbench.errors import UsageError
from npbench.measure import local
from npbench.measure.launch import Launcher
from npbench.measure.plan import Plan, plan_here
from npbench.measure.resuming import Remaining
from npbench.measure.work import Work
from npbench.records import Trial
from npbench.results.store.rows import Place


class Executor(Protocol):
    def plan(self, work: Work) -> Plan:
        """Raises `UsageError` if nothing can run."""

    def hosts(self) -> dict[str, Place]:
        """By name, each other machine that takes part."""

    def measure(self, plan: Plan, remaining: Remaining, keep: Callable[[Sequence[Trial]], None]) -> None:
        """Hand `keep` trials as they finish. Those of one call stand or fall together."""


class Local:
    def __init__(self, launcher: Launcher) -> None:
        self.launcher = launcher

    def plan(self, work: Work) -> Plan:
        return plan_here(work, self.launcher)

    def hosts(self) -> dict[str, Place]:
        return {}

    def measure(self, plan: Plan, remaining: Remaining, keep: Callable[[Sequence[Trial]], None]) -> None:
        for case in plan.cases:
            finished = remaining.finished(case)
            columns = [column for column in plan.columns if column.framework.name not in finished]
            if not columns:
                continue
            if plan.baseline is not None:
                others = [column for column in columns if column is not plan.baseline]
                columns = others if remaining.has_baseline(case) else [plan.baseline, *others]
            trials = local.measure(plan, case, columns, self.launcher, remaining.seed, remaining.rounds_done)
            with contextlib.closing(trials):  # `keep` may end the run.
                for trial in trials:
                    keep([remaining.filed(trial)])


@dataclass(frozen=True)
class Cluster:
    """A Dask scheduler's address or file, or a client of one."""

    scheduler: str | None
    client: Any
    each_machine: bool

    @classmethod
    def asked(cls, scheduler: str | os.PathLike[str] | None, client: Any, each_machine: bool) -> Self | None:
        if scheduler is not None and client is not None:
            raise UsageError("give a scheduler or a client, not both")
        if client is not None and not hasattr(client, "submit"):
            raise UsageError(
                f"client is a {type(client).__name__}; give a distributed.Client, or an address as scheduler"
            )
        if scheduler is None and client is None:
            if each_machine:
                raise UsageError("--each-machine needs --scheduler")
            return None
        return cls(None if scheduler is None else os.fspath(scheduler), client, each_machine)


@contextlib.contextmanager
def open_executor(
    cluster: Cluster | None, launcher: Launcher, machine_name: str | None
) -> Iterator[Executor]:
    if cluster is None:
        yield Local(launcher)
        return
    from npbench.measure.cluster.connection import connected
    from npbench.measure.cluster.executor import Distributed

    with (
        contextlib.nullcontext(cluster.client)
        if cluster.scheduler is None
        else connected(cluster.scheduler) as client,
        Distributed(client, launcher, cluster.each_machine, machine_name) as executor,
    ):
        yield executor
