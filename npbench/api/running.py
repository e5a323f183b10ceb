"""Measuring, and storing each trial as it finishes."""

import dataclasses
import importlib.metadata
import os
import platform
import random
import time
from collections.abc import Iterable, Mapping
from typing import Any, Literal

import pandas as pd

import npbench
from npbench import cache
from npbench import machine as hardware
from npbench.api.arguments import DATABASE, Names, PathLike, Paths, Progress, several, texts
from npbench.records import BASELINE, FAILED, TIMED, Trial
from npbench.reports import cells, frames
from npbench.runner import local, options
from npbench.runner.cases import Case
from npbench.runner.launch import Launcher
from npbench.runner.plan import Plan, blank_job, make_plan
from npbench.store import rows
from npbench.store.database import Store


def run(
    benchmarks: Names | None = None,
    frameworks: Names | None = None,
    *,
    file: PathLike | None = None,
    preset: str | None = None,
    parameters: Mapping[str, Any] | None = None,
    variants: Names | None = None,
    origin: Literal["written", "derived", "all"] | None = None,
    threads: int | Iterable[int] | None = None,
    protocol: Literal["smoke", "default", "rigorous"] = "default",
    repeat: int | None = None,
    trials: int | None = None,
    timeout: float = options.TIMEOUT_S,
    compile_timeout: float | None = None,
    max_memory: float | None = None,
    validate: bool = True,
    label: str | None = None,
    machine: str | None = None,
    db: PathLike = DATABASE,
    suites: Paths | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Measure benchmarks on frameworks, store every trial in `db`, and return one row per cell.

    The arguments are those of `npbench run`; `parameters` is its `--set`, and a list there is a sweep. A failed
    cell is a row, not an exception. The frame's `attrs` hold the `run` id, whether it `failed`, `problems` with
    descriptors that were left out, and `notes`.
    """
    request = options.Request(
        texts(suites),
        None if file is None else os.fspath(file),
        texts(benchmarks),
        texts(frameworks),
        preset,
        {
            name: [_plain(one) for one in several(values)] or [None]
            for name, values in (parameters or {}).items()
        },
        texts(variants),
        origin,
        several(threads),
    )
    template = dataclasses.replace(
        blank_job(options.limits(timeout, compile_timeout, max_memory)),
        protocol=options.protocol(protocol, repeat, trials),
        validate=validate,
    )
    with Launcher() as launcher:
        return Run(make_plan(request, template, launcher), launcher, progress).carry_out(db, label, machine)


class Run:
    """One invocation. `reuse_baseline` and `stop_at_failure` are the habits of NPBench's scripts."""

    def __init__(
        self,
        plan: Plan,
        launcher: Launcher,
        progress: Progress | None = None,
        reuse_baseline: bool = False,
        stop_at_failure: bool = False,
    ) -> None:
        self.plan, self.launcher = plan, launcher
        self.reuse_baseline, self.stop_at_failure = reuse_baseline, stop_at_failure
        self.seed = random.randrange(2**32)
        self.batches: list[rows.Rows] = []  # Kept here too, so that a locked file cannot hold up the report.
        self.done = 0
        self.trials = plan.template.protocol.trials
        self.sizes = [
            self.trials * sum(plan.size(case, column) for column in plan.columns) for case in plan.cases
        ]
        if progress is not None:
            launcher.notify = lambda activity: progress(self.done, sum(self.sizes), activity)

    def carry_out(self, db: PathLike, label: str | None = None, machine: str | None = None) -> pd.DataFrame:
        plan = self.plan
        with Store(db, write=True) as store:
            record = self._record(label, machine)
            known = {id(case): self._stored_baseline(store, record, case) for case in plan.cases}
            store.begin_run(record)
            self.batches += [{"runs": [record]}, *filter(None, known.values())]
            for place, case in enumerate(plan.cases):
                self.done = sum(self.sizes[:place])
                columns = plan.columns[1:] if known[id(case)] else plan.columns
                if not self._measure(store, local.measure(plan, case, columns, self.launcher, self.seed)):
                    break
            notes = [*plan.notes, *filter(None, [store.finish()])]
        cache.prune()
        found = [cell for cell in cells.summarise(rows.joined(*self.batches)) if cell["run"] == plan.run]
        asked = [cell["status"] for cell in found if plan.baseline_asked_for or cell["framework"] != BASELINE]
        nothing_measured = "unavailable" in asked and not set(asked) & set(TIMED)
        table = frames.frame(cells.ordered(found), cells.COLUMNS)
        failed = nothing_measured or any(cell["status"] in FAILED for cell in found)
        table.attrs = {"run": plan.run, "failed": failed, "problems": plan.problems, "notes": notes}
        return table

    def _measure(self, store: Store, trials: Iterable[Trial]) -> bool:
        """Store a case's trials; False if the run is to stop."""
        for trial in trials:
            self.batches.append(rows.of_trial(trial))
            store.save(self.batches[-1])
            self.done += 1 if trial.outcome.status in TIMED else self.trials - trial.round
            if self.stop_at_failure and trial.outcome.status in FAILED:
                return False
        return True

    def _stored_baseline(self, store: Store, record: rows.Row, case: Case) -> rows.Rows | None:
        if not self.reuse_baseline or self.plan.baseline_asked_for:
            return None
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

    def _record(self, label: str | None, machine: str | None) -> rows.Row:
        plan, described = self.plan, hardware.describe(machine)
        baseline = plan.columns[0]
        folders = [*reversed(plan.request.suites), plan.cases[0].benchmark.kernels, os.getcwd()]
        environment = {
            "npbench": npbench.__version__,
            "host": platform.node(),
            "python": platform.python_version(),
            "packages": installed_packages(),
            "blas": [pool for pool in baseline.probe.settings.get("pools", ()) if pool["user_api"] == "blas"],
            "frameworks": {column.framework.name: column.version for column in plan.columns},
        }
        stored_plan = {
            "request": dataclasses.asdict(plan.request),
            "protocol": dataclasses.asdict(plan.template.protocol),
            "limits": dataclasses.asdict(plan.template.limits),
            "validate": plan.template.validate,
            "seed": self.seed,
        }
        return rows.as_row(
            {
                "id": plan.run,
                "started": time.time(),
                "label": label,
                "machine": described["name"],
                "numpy": baseline.version,
                "git_commit": next(filter(None, map(hardware.git_commit, folders)), None),
                "hardware": described,
                "environment": environment,
                "plan": stored_plan,
            }
        )


def installed_packages() -> dict[str, str]:
    """Names and versions only: where a package came from may hold a password."""
    return {
        meta["Name"]: meta["Version"]
        for found in importlib.metadata.distributions()
        if (meta := found.metadata)
    }


def _plain(value: Any) -> Any:
    """A NumPy scalar as the Python number that JSON can hold."""
    return value.item() if hasattr(value, "item") else value
