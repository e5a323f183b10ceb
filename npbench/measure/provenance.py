"""A run's own row: where, with what and how it was measured, and finding it again to resume it."""

import dataclasses
import json
import os
import random
import time
from collections.abc import Iterator
from typing import Any

from npbench import machine
from npbench.errors import UsageError
from npbench.measure import environment, source_files
from npbench.measure.executors import Cluster
from npbench.measure.plan import Plan
from npbench.measure.work import Request
from npbench.records import Limits, Protocol, RunSettings
from npbench.results.store import rows
from npbench.results.store.database import Store
from npbench.version import harness_digest

# A run's plan holds every other setting.
_NOT_STORED = ("compilers", "save_strict", "load_strict", "python", "checkout")
_MAY_CHANGE_ON_RESUMING = ("limits", "home")


def new_record(
    request: Request, plan: Plan, label: str | None, machine_name: str | None, cluster: Cluster | None
) -> rows.RunRow:
    folders = [*reversed(request.suites), plan.cases[0].subject.folder, os.getcwd()]
    stored = _stored(request, plan.settings) | {
        "seed": plan.work.original.seed if plan.work.original else random.randrange(2**32),
        "known_as": request.known_as,
        "frameworks": {column.framework.name: column.framework.suite for column in plan.columns},
        "sources": [dataclasses.asdict(root) for root in source_files.record(plan)],
        "harness": harness_digest(),
    }
    if cluster is not None:  # Its address stays out: that will have changed by the next time.
        stored |= {"each_machine": cluster.each_machine, "machine": machine_name}
    return rows.RunRow(
        id=plan.run,
        started=time.time(),
        label=rows.column(label),
        git_commit=next(filter(None, map(machine.git_commit, folders)), None),
        plan=rows.column(stored),
        **rows.place(environment.describe(plan.columns, machine_name)),
    )


def stored_settings(plan: dict[str, Any]) -> RunSettings:
    """Those of a stored plan. It starts in the current folder, if its own has gone."""
    values = {field.name: plan[field.name] for field in dataclasses.fields(RunSettings) if field.name in plan}
    values |= {"limits": Limits(**plan["limits"]), "protocol": Protocol(**plan["protocol"])}
    values |= {"home": plan["home"] if os.path.isdir(plan.get("home", "")) else os.getcwd()}
    return RunSettings(**values).but(cores=tuple(plan["cores"]))


def resumable_runs(store: Store, label: str | None) -> list[rows.RunRow]:
    """The newest first."""
    return [run for run in reversed(store.runs()) if label in (None, run["label"]) and rows.stored_plan(run)]


def find_to_resume(
    store: Store, request: Request, settings: RunSettings, label: str | None
) -> rows.RunRow | None:
    """The newest run that was asked the same."""
    asked = json.loads(rows.column(_stored(request, settings)))
    same = {name: value for name, value in asked.items() if name not in _MAY_CHANGE_ON_RESUMING}.items()
    return next((run for run in resumable_runs(store, label) if same <= rows.stored_plan(run).items()), None)


def check_resumable(record: rows.RunRow, plan: Plan, cluster: Cluster | None) -> None:
    each_machine, run = rows.stored_plan(record).get("each_machine"), record["id"]
    if each_machine is None and cluster is not None:
        raise UsageError(f"run {run} began on this machine; resume it without --scheduler")
    if bool(each_machine) != (cluster is not None and cluster.each_machine):
        flags = "with --scheduler and" if each_machine else "without"
        raise UsageError(f"resume run {run} as it began: {flags} --each-machine")
    if cluster is not None:
        return
    then, now = json.loads(record["hardware"]), machine.describe()
    for what, before, after in [
        *((name, then[name], now[name]) for name in ("cpu", "cores", "memory_gib", "gpus")),
        ("NumPy", record["numpy"], environment.numpy_version(plan.columns)),
        *_images(record, plan),
    ]:
        if before != after:
            raise UsageError(
                f"cannot resume run {run}: {what} was {before} and is now {after}; start a new run"
            )


def _images(record: rows.RunRow, plan: Plan) -> Iterator[tuple[str, str, str]]:
    """The digests, then and now, of each framework that began in an image and still works."""
    then = json.loads(record["environment"]).get("interpreters", {})
    for column in plan.columns:
        name, now = column.framework.name, column.probe.settings.get("image_digest", "none")
        if column.probe.status == "ok" and (image := then.get(name, {}).get("image")):
            yield f"the image of {name}", image["digest"], now


def _stored(request: Request, settings: RunSettings) -> dict[str, Any]:
    kept = {name: value for name, value in dataclasses.asdict(settings).items() if name not in _NOT_STORED}
    return {"request": request.stored()} | kept
