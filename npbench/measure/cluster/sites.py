"""What each place in a cluster can run, and which cells go where. This knows nothing of Dask."""

import dataclasses
import functools
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from npbench import cache
from npbench.measure.columns import Column
from npbench.measure.work import Case


@dataclass(eq=False)
class Site:
    """A host, as seen by those of its Dask workers that share an interpreter, cores and variables."""

    described: dict[str, Any]  # by `environment.describe`
    columns: list[Column]
    threads: int  # what a local run there would take

    @property
    def host(self) -> str:
        return self.described["environment"]["host"]

    @property
    def machine(self) -> str:
        return self.described["machine"]

    @property
    def hardware(self) -> dict[str, Any]:
        return self.described["hardware"]

    @functools.cached_property
    def name(self) -> str:
        return f"{self.host}/{cache.digest(self.described)[:6]}"

    @functools.cached_property
    def runs(self) -> frozenset[str]:
        return frozenset(one.framework.name for one in self.columns if one.probe.status == "ok")


@dataclass(frozen=True)
class Need:
    """What a site must have to take a task."""

    machine: str
    frameworks: frozenset[str]
    cores: int = 0
    memory_gib: int = 0
    avoid: frozenset[Site] = frozenset()  # where the task has failed

    def met_by(self, site: Site) -> bool:
        return (
            site not in self.avoid
            and self.machine in ("", site.machine)
            and self.frameworks <= site.runs
            and self.cores <= site.hardware["cores"]
            and self.memory_gib <= site.hardware["memory_gib"]
        )


@dataclass(frozen=True)
class Task:
    """Frameworks of one case that run on one host, beside a baseline of their own."""

    case: Case
    frameworks: frozenset[str]  # also those that nobody can run, whose cells say why
    need: Need
    losses: int = 0  # how many workers have died under it
    failures: tuple[tuple[Site, str], ...] = ()  # the sites that may be to blame for its failing, and why


class Queue:
    """Tasks in order, kept by need so that finding one for a site does not grow with their number."""

    def __init__(self) -> None:
        self.waiting: dict[Need, deque[Task]] = defaultdict(deque)

    def __bool__(self) -> bool:
        return any(self.waiting.values())

    def add(self, tasks: Iterable[Task]) -> None:
        for task in tasks:
            self.waiting[task.need].append(task)

    def take(self, site: Site) -> Task | None:
        """The choosiest first: others can go elsewhere."""
        fitting = [need for need, tasks in self.waiting.items() if tasks and need.met_by(site)]
        if not fitting:
            return None
        return self.waiting[
            max(fitting, key=lambda need: (need.memory_gib, len(need.avoid), len(need.frameworks)))
        ].popleft()

    def drain(self) -> Iterator[Task]:
        waiting, self.waiting = self.waiting, defaultdict(deque)
        return (task for tasks in waiting.values() for task in tasks)


def share_out(
    frameworks: frozenset[str], cores: int, sites: Sequence[Site]
) -> list[tuple[frozenset[str], Need]]:
    """The fewest groups of frameworks that single sites can run, each tied to one kind of machine.

    So that a framework's column is whole, every case with the same question gets the same answer: the kind that
    runs the most of them, and then has the most hosts. What no site runs goes along with the first group.
    """
    able = [site for site in sites if site.hardware["cores"] >= cores]
    if not able:
        return [(frameworks, Need("", frozenset()))]

    def merit(site: Site) -> tuple[int, int, int, str]:
        alike = {one.host for one in able if one.machine == site.machine and site.runs & left <= one.runs}
        return len(site.runs & left), len(alike), site.hardware["cores"], site.machine

    left = frameworks
    groups: list[tuple[frozenset[str], Need]] = []
    while True:
        best = max(able, key=merit)
        if groups and not best.runs & left:
            break
        groups.append((best.runs & left, Need(best.machine, best.runs & left, cores)))
        left -= best.runs
    return [(groups[0][0] | left, groups[0][1]), *groups[1:]]


def away_from(site: Site, task: Task, sites: Sequence[Site], any_kind: bool) -> Task | None:
    """The task for the sites that it has not failed on, of its kind of machine if any of those is left."""
    for machine in (task.need.machine, "") if any_kind else (task.need.machine,):
        need = dataclasses.replace(task.need, machine=machine, avoid=task.need.avoid | {site})
        if any(map(need.met_by, sites)):
            return dataclasses.replace(task, need=need)
    return None


def with_more_memory(task: Task, site: Site) -> Task:
    """The task again, for a site with more memory than the one that it has exhausted."""
    need = dataclasses.replace(task.need, machine="", memory_gib=site.hardware["memory_gib"] + 1)
    return dataclasses.replace(task, need=need)
