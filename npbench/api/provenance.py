"""A run's own row: where, with what and how it was measured, and finding it again to resume it."""

import dataclasses
import json
import os
import random
import time
from typing import Any

from npbench import machine
from npbench.api.reproducing import sources
from npbench.catalog import redaction
from npbench.errors import UsageError
from npbench.records import Job, Limits, Protocol
from npbench.runner import environment
from npbench.runner.harness import harness_digest
from npbench.runner.options import Request
from npbench.runner.plan import Plan
from npbench.store import rows
from npbench.store.database import Store

_SWITCHES = ("validate", "latency", "cold", "cores")


def new_record(plan: Plan, label: str | None, machine_name: str | None, seed: int | None = None) -> rows.Row:
    folders = [*reversed(plan.request.suites), plan.cases[0].benchmark.kernels, os.getcwd()]
    seed = random.randrange(2**32) if seed is None else seed
    chosen = {
        "limits": dataclasses.asdict(plan.template.limits),
        "seed": seed,
        "known_as": plan.request.known_as,
        "home": plan.template.home,
        "frameworks": {column.framework.name: column.framework.suite for column in plan.columns},
        "sources": [dataclasses.asdict(root) for root in sources.record(plan)],
        "harness": harness_digest(),
    }
    return rows.as_row(
        {
            "id": plan.run,
            "started": time.time(),
            "label": label,
            **environment.describe(plan.columns, machine_name),
            "git_commit": next(filter(None, map(machine.git_commit, folders)), None),
            "plan": _asked(plan.request, plan.template) | chosen,
        }
    )


def find_to_resume(
    store: Store, request: Request, template: Job, label: str | None
) -> tuple[rows.Row, Request, Job] | None:
    """The newest run that was asked the same, or with an empty request simply the newest, and what it was asked."""
    labelled = [run for run in reversed(store.runs()) if label in (None, run["label"])]
    runs = [(run, plan) for run in labelled if (plan := stored_plan(run))]
    if request != Request():
        asked = _asked(request, template).items()
        return next(((run, request, template) for run, plan in runs if asked <= plan.items()), None)
    if not runs:
        raise UsageError(f"{store.path}: has no run to resume")
    run, plan = runs[0]
    return run, *restore(plan, template)


def stored_plan(run: rows.Row) -> dict[str, Any]:
    """A run's plan; empty if NPBench measured it, which keeps none."""
    plan = json.loads(run["plan"] or "{}")
    return {"trace": ""} | plan if "request" in plan else {}


def restore(plan: dict[str, Any], template: Job) -> tuple[Request, Job]:
    """What a stored plan asked for."""
    stored: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value for name, value in plan["request"].items()
    }
    switches = {name: plan[name] for name in _SWITCHES} | {"cores": tuple(plan["cores"])}
    job = template.but(protocol=Protocol(**plan["protocol"]), limits=Limits(**plan["limits"]), **switches)
    return Request(**stored, known_as=tuple(plan.get("known_as", ()))), job


def check_resumable(record: rows.Row, plan: Plan) -> None:
    then, now = json.loads(record["hardware"]), machine.describe()
    for what, before, after in [
        *((name, then[name], now[name]) for name in ("cpu", "cores", "memory_gib", "gpus")),
        ("NumPy", record["numpy"], environment.numpy_version(plan.columns)),
    ]:
        if before != after:
            raise UsageError(
                f"cannot resume run {record['id']}: {what} was {before} and is now {after}; start a new run"
            )


def _asked(request: Request, template: Job) -> dict[str, Any]:
    """As it reads back from JSON."""
    asked = {"request": dataclasses.asdict(request), "protocol": dataclasses.asdict(template.protocol)}
    del asked["request"]["known_as"]
    if request.inference is None:
        del asked["request"]["inference"]
    switches = {name: getattr(template, name) for name in (*_SWITCHES, "trace")}
    return json.loads(redaction.urls(json.dumps(asked | switches)))
