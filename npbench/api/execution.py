"""Carrying out one run, and storing each trial as it finishes."""

import contextlib
import json
from collections import Counter

import pandas as pd

from npbench import cache
from npbench.api.arguments import Progress
from npbench.records import BASELINE, FAILED, TIMED, Trial
from npbench.reports import cells, frames
from npbench.runner import local
from npbench.runner.cases import Case
from npbench.runner.launch import Launcher
from npbench.runner.plan import Plan
from npbench.store import rows
from npbench.store.database import Store


class _Stop(Exception):
    """A cell failed, and the caller does not want to go on."""


def execute(
    plan: Plan,
    record: rows.Row,
    store: Store,
    launcher: Launcher,
    progress: Progress | None,
    reuse_baseline: bool = False,
    stop_at_failure: bool = False,
) -> pd.DataFrame:
    """Measure what `store` does not yet hold of the run `record`. The last two are habits of NPBench's scripts."""
    reuse = reuse_baseline and not plan.baseline_asked_for
    baselines = [_stored_baseline(store, record, case) if reuse else None for case in plan.cases]
    earlier = store.read(run=plan.run)
    store.begin_run(record)
    # The rows are kept here too, so that a locked file cannot hold up the report.
    batches = [{"runs": [record]}, earlier, *filter(None, baselines)]
    rounds = plan.template.protocol.trials
    done: Counter[str] = Counter()
    for row in earlier["trials"]:
        done[row["cell"]] += 1 if row["status"] in TIMED else rounds
    sizes = [rounds * sum(plan.size(case, column) for column in plan.columns) for case in plan.cases]
    steps = 0
    if progress is not None:
        launcher.notify = lambda activity: progress(steps, sum(sizes), activity)

    def keep(trial: Trial) -> None:
        nonlocal steps
        batches.append(rows.of_trial(trial))
        store.save(batches[-1])
        steps += 1 if trial.outcome.status in TIMED else rounds - trial.round
        if stop_at_failure and trial.outcome.status in FAILED:
            raise _Stop

    with contextlib.suppress(_Stop):
        for place, (case, baseline) in enumerate(zip(plan.cases, baselines, strict=True)):
            steps = sum(sizes[:place])
            columns = plan.columns[1:] if baseline else plan.columns
            local.measure(plan, case, columns, launcher, json.loads(record["plan"])["seed"], done, keep)
    notes = [*plan.notes, *filter(None, [store.finish()])]
    cache.prune()

    found = cells.latest([cell for cell in cells.summarise(rows.joined(*batches)) if cell["run"] == plan.run])
    asked = {cell["status"] for cell in found if plan.baseline_asked_for or cell["framework"] != BASELINE}
    nothing_measured = "unavailable" in asked and not asked & set(TIMED)
    failed = nothing_measured or any(cell["status"] in FAILED for cell in found)
    table = frames.frame(cells.ordered(found), cells.COLUMNS)
    table.attrs = {"run": plan.run, "failed": failed, "problems": plan.problems, "notes": notes}
    return table


def _stored_baseline(store: Store, record: rows.Row, case: Case) -> rows.Rows | None:
    stored = store.read(
        benchmark=case.benchmark.name,
        framework=BASELINE,
        variant="default",
        suite=case.benchmark.suite,
        digest=case.digest,
        threads=case.threads,
        mode="plain",
        **rows.as_row({"parameters": case.parameters}),
    )
    wanted = ("ok", record["machine"], record["numpy"])
    usable = any(
        cells.key(cell, ("status", "machine", "numpy")) == wanted for cell in cells.summarise(stored)
    )
    return stored if usable else None
