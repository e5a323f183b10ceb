"""Where a plan is carried out: on this machine, or on a cluster behind the same interface."""

import contextlib
import dataclasses
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

from npbench.errors import UsageError
from npbench.records import Job, Trial
from npbench.runner import local
from npbench.runner.launch import Launcher
from npbench.runner.options import Request
from npbench.runner.order import Order
from npbench.runner.plan import Entry, Plan, make_plan


class Executor(Protocol):
    def plan(self, request: Request, template: Job) -> Plan:
        """Raises `UsageError` if nothing can run."""

    def hosts(self) -> dict[str, dict[str, Any]]:
        """What `environment.describe` gives on each other machine that takes part."""

    def measure(self, plan: Plan, order: Order, keep: Callable[[Sequence[Trial]], None]) -> None:
        """Hand `keep` trials as they finish. Those of one call stand or fall together."""


class Local:
    def __init__(self, launcher: Launcher) -> None:
        self.launcher = launcher

    def plan(self, request: Request, template: Job) -> Plan:
        return make_plan(request, template, self.launcher)

    def hosts(self) -> dict[str, dict[str, Any]]:
        return {}

    def measure(self, plan: Plan, order: Order, keep: Callable[[Sequence[Trial]], None]) -> None:
        def left(entries: list[Entry], number: int) -> list[Entry]:
            entries = plan.arrange(entries, number) if plan.arrange else entries
            return [entry for entry in entries if number >= order.rounds_done(entry.cell)]

        rest = dataclasses.replace(plan, arrange=left)
        for case in plan.cases:
            finished = order.finished(case)
            columns = [column for column in plan.columns if column.framework.name not in finished]
            if not columns:
                continue
            if plan.baseline is not None:
                others = [column for column in columns if column is not plan.baseline]
                columns = others if order.has_baseline(case) else [plan.baseline, *others]
            local.measure(
                rest, case, columns, self.launcher, order.seed, {}, lambda one: keep([order.filed(one)])
            )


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
    from npbench.runner.cluster.connection import connected
    from npbench.runner.cluster.executor import Distributed

    with (
        contextlib.nullcontext(cluster.client)
        if cluster.scheduler is None
        else connected(cluster.scheduler) as client,
        Distributed(client, launcher, cluster.each_machine, machine_name) as executor,
    ):
        yield executor
