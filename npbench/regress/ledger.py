"""A gate's trials: in memory for its verdicts, and as two runs in a database if it was given one."""

import contextlib
import time

from npbench.arguments import PathLike
from npbench.measure import environment
from npbench.measure.plan import Plan
from npbench.records import GATE, Trial
from npbench.regress.sides import Side
from npbench.results import summaries
from npbench.results.store import rows
from npbench.results.store.database import Store

LABELS = ("gate-base", "gate-new")


class Ledger(contextlib.ExitStack):
    def __init__(self, db: PathLike | None) -> None:
        super().__init__()
        self.store = None if db is None else self.enter_context(Store(db, write=True))
        self.batches: list[list[rows.Rows]] = []

    def begin(self, side: Side, plan: Plan, threshold: float) -> None:
        """The base's run, and then the new side's. It has no request, as its checkout will be gone."""
        place = rows.Place(machine="", numpy="", hardware="{}", environment="{}")
        asked = {"side": side.name, "threshold": threshold, "protocol": vars(plan.settings.protocol)}
        run = rows.RunRow(
            id=plan.run,
            started=time.time(),
            label=LABELS[len(self.batches)],
            git_commit=side.commit + "-dirty" * side.edited if side.commit else None,
            plan=rows.column({GATE: asked}),
            **(rows.place(environment.describe(plan.columns)) if self.store else place),
        )
        self.batches.append([rows.only(runs=[run])])
        if self.store:
            self.store.begin_run(run)

    def keep(self, side: int, trial: Trial) -> None:
        self.batches[side].append(rows.of_trial(trial))
        if self.store:
            self.store.save(self.batches[side][-1])

    def cells(self, side: int) -> list[summaries.Summary]:
        return summaries.summarise(rows.joined(*self.batches[side]))

    def finish(self) -> list[str]:
        """Notes on where the trials are."""
        if not self.store:
            return []
        base, new = (batches[0]["runs"][0]["id"] for batches in self.batches)
        stored = f"stored in {self.store.path}: the base as run {base}, and the new side as run {new}"
        return [stored, *filter(None, [self.store.finish()])]
