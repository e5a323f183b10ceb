"""How to go through a plan: with which seed, and leaving out what."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any

from npbench.records import TIMED
from npbench.runner.cases import Case
from npbench.runner.columns import Column
from npbench.runner.plan import Plan
from npbench.store.rows import Rows, places


class Order:
    """`stored` is what the database holds of the run, and `has_baseline` whether a stored baseline will do."""

    def __init__(
        self, plan: Plan, seed: int, stored: Rows, has_baseline: Callable[[Case], bool] = lambda case: False
    ) -> None:
        self.plan, self.seed, self.has_baseline = plan, seed, has_baseline
        # The rounds that this machine has measured, by cell. A failure ends a cell.
        self.done: Counter[str] = Counter()
        for trial in stored["trials"]:
            self.done[trial["cell"]] += 1 if trial["status"] in TIMED else plan.template.protocol.trials
        self._threads_matter = bool(plan.request.threads)  # Otherwise each host has taken its own.
        # What a cluster has measured of each case: a framework, a variant and its source.
        self._finished: dict[tuple[Any, ...], set[tuple[str, str, str]]] = defaultdict(set)
        hosts = places(stored)
        for cell in stored["cells"]:
            if cell["host"]:
                case = (cell["suite"], cell["benchmark"], cell["digest"], json.loads(cell["parameters"]))
                for machine in (None, hosts[cell["run"], cell["host"]]["machine"]):
                    port = cell["framework"], cell["variant"], cell["source"]
                    self._finished[self._key(machine, *case, cell["threads"])].add(port)

    def finished(self, case: Case, machine: str | None = None) -> set[str]:
        """The frameworks that a cluster has measured of a case, on that kind of machine or on any."""
        if not self._finished:
            return set()
        spec = case.benchmark
        key = self._key(machine, spec.suite, spec.name, case.digest, case.parameters, case.threads)
        ports = self._finished.get(key, set())
        names = {name for name, _, _ in ports}
        return {
            column.framework.name
            for column in self.plan.columns
            if column.framework.name in names and self._covered(case, column, ports)
        }

    def _covered(self, case: Case, column: Column, ports: set[tuple[str, str, str]]) -> bool:
        """Whether no port has been edited or added since. A cell without a variant speaks for them all."""
        name, offer = column.framework.name, self.plan.offer(case, column)
        if not isinstance(offer, list) or (name, "", "") in ports:
            return True
        cells = (entry.cell for entry in self.plan.entries(case, column, offer))
        return all((name, cell.variant, cell.source) in ports for cell in cells)

    def _key(self, *names_parameters_threads: Any) -> tuple[Any, ...]:
        *names, parameters, threads = names_parameters_threads
        return (*names, json.dumps(parameters, sort_keys=True), threads * self._threads_matter)
