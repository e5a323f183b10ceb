"""What is left to measure of a plan, once all that its run has stored already is left out."""

import dataclasses
import json
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from npbench import cache, keys
from npbench.measure import exported, machine_faults
from npbench.measure.columns import Column
from npbench.measure.plan import Entry, Plan, source_of
from npbench.measure.work import Case
from npbench.records import TIMED, Cell, Outcome, Trial, Variant
from npbench.results.store.rows import CellRow, Rows, TrialRow, places
from npbench.suites import stamps

_WHOLE = ("", "")  # the variant and origin of a cell that speaks for all of its framework's


@dataclass(frozen=True)
class _Stored:
    """A stored cell, and how many of its rounds stand: all if its code failed, and none if the machine did."""

    row: CellRow
    status: str
    rounds: int


class Remaining:
    """`stored` is what the database holds of the run, and `has_baseline` whether a stored baseline will do."""

    def __init__(
        self, plan: Plan, seed: int, stored: Rows, has_baseline: Callable[[Case], bool] = lambda case: False
    ) -> None:
        self.plan, self.seed, self.has_baseline = plan, seed, has_baseline
        self._rounds = plan.settings.protocol.trials
        family = keys.IN_RUN - keys.VARIANT + keys.WORK
        # Unless the user named the thread limits, each host has taken its own.
        self._key = (family if plan.work.names_threads else family - "threads").text
        self._ids = {row["id"] for row in stored["cells"]}
        # By kind of machine, or None for any, and by case and framework: the newest cell of each port.
        self._cells: dict[tuple[str | None, str], dict[tuple[str, str], _Stored]] = defaultdict(dict)
        hosts, trials = places(stored), defaultdict(list)
        for trial in stored["trials"]:
            trials[trial["cell"]].append(trial)
        for row in stored["cells"]:
            port, cell = (row["variant"], row["origin"]), self._progress(row, trials[row["id"]])
            key = self._key({**row, "parameters": json.loads(row["parameters"])})
            for machine in (None, hosts[row["run"], row["host"]]["machine"]):
                ports = self._cells[machine, key]
                for replaced in list(ports) if port == _WHOLE else [_WHOLE]:
                    ports.pop(replaced, None)
                ports[port] = cell

    def finished(self, case: Case, machine: str | None = None) -> set[str]:
        """The frameworks that have nothing left to measure of a case, on that kind of machine or on any."""
        columns = self.plan.columns if self._ids else ()
        return {column.framework.name for column in columns if self._is_finished(case, column, machine)}

    def rounds_done(self, cell: Cell) -> int:
        """How many of its rounds this machine need not measure again."""
        stored = self._same(cell)
        return stored.rounds if stored and not stored.row["host"] else 0

    def filed(self, trial: Trial) -> Trial:
        """The trial as part of the stored cell that it continues, or else of a cell that replaces the stored one."""
        cell_id = trial.cell.id
        if self.rounds_done(trial.cell) and (stored := self._same(trial.cell)):
            cell_id = stored.row["id"]
        elif cell_id in self._ids:
            cell_id = cache.digest(cell_id, len(self._ids))
        return dataclasses.replace(trial, cell=dataclasses.replace(trial.cell, id=cell_id))

    def _is_finished(self, case: Case, column: Column, machine: str | None) -> bool:
        offer, key = (
            self.plan.offer(case, column),
            self._key(case.columns | {"framework": column.framework.name}),
        )
        ports = self._cells.get((machine, key), {}).values()
        if not ports:
            return False
        if offer is not None and column.probe.status == "ok":
            return all(
                self._is_done(case, entry, machine) for entry in self.plan.entries(case, column, offer)
            )
        # Its ports cannot be listed here and now, but a cluster stores all of a framework's at once.
        if all(cell.row["host"] and cell.rounds == self._rounds for cell in ports):
            return True
        return isinstance(offer, Outcome) and all(
            cell.status == offer.status and not cell.row["variant"] for cell in ports
        )

    def _is_done(self, case: Case, entry: Entry, machine: str | None) -> bool:
        # Nothing has been derived yet, but the reference is known to be the same.
        stored = self._same(entry.cell, machine, any_source=entry.cell.origin == "derived")
        if stored is None:
            return self._is_covered(case, entry, machine)
        if isinstance(entry.task, Outcome) and entry.task.status != stored.status:
            return False
        return stored.rounds >= self._rounds

    def _is_covered(self, case: Case, entry: Entry, machine: str | None) -> bool:
        """Whether it is a file that was left out, because a derived port stands for it."""
        ports = self._cells.get((machine, self._key(vars(entry.cell))), {}).values()
        if (stamp := exported.unedited(case, entry.task)) is None:
            return False
        assert isinstance(entry.task, Variant) and entry.task.path is not None
        source = source_of(stamps.read(entry.task.path))
        return stamp.framework != entry.cell.framework or any(one.row["source"] == source for one in ports)

    def _same(self, cell: Cell, machine: str | None = None, any_source: bool = False) -> _Stored | None:
        """The stored cell, unless its port has been edited since, or this machine's framework or threads differ."""
        if not self._ids:
            return None
        stored = self._cells.get((machine, self._key(vars(cell))), {}).get((cell.variant, cell.origin))
        if stored is None:
            return None
        same = keys.Key("source") if stored.row["host"] else keys.Key("source", "version", "threads")
        same = same - "source" if any_source else same
        return stored if same.of(stored.row) == same.of(vars(cell)) else None

    def _progress(self, row: CellRow, trials: list[TrialRow]) -> _Stored:
        failure = next((trial for trial in trials if trial["status"] not in TIMED), None)
        if failure is None:
            return _Stored(row, "ok", len(trials))
        again = machine_faults.worth_repeating(
            failure["status"], failure["reason"], failure["output"], failure["crowding"]
        )
        return _Stored(row, failure["status"], 0 if again else self._rounds)
