"""A run's own row: where, with what and how it was measured, and finding it again to resume it."""

import dataclasses
import importlib.metadata
import json
import os
import platform
import random
import time
from typing import Any

import npbench
from npbench import machine
from npbench.errors import UsageError
from npbench.records import Job, Limits, Protocol
from npbench.runner.options import Request
from npbench.runner.plan import Plan
from npbench.store import rows
from npbench.store.database import Store

_SWITCHES = ("validate", "latency", "cold", "cores")


def new_record(plan: Plan, label: str | None, machine_name: str | None) -> rows.Row:
    described, baseline = machine.describe(machine_name), plan.columns[0]
    folders = [*reversed(plan.request.suites), plan.cases[0].benchmark.kernels, os.getcwd()]
    environment = {
        "npbench": npbench.__version__,
        "host": platform.node(),
        "python": platform.python_version(),
        # Names and versions only: where a package came from may hold a password.
        "packages": {
            about["Name"]: about["Version"]
            for found in importlib.metadata.distributions()
            if (about := found.metadata)
        },
        "blas": [pool for pool in baseline.probe.settings.get("pools", ()) if pool["user_api"] == "blas"],
        "frameworks": {column.framework.name: column.version for column in plan.columns},
    }
    chosen = {"limits": dataclasses.asdict(plan.template.limits), "seed": random.randrange(2**32)}
    return rows.as_row(
        {
            "id": plan.run,
            "started": time.time(),
            "label": label,
            "machine": described["name"],
            "numpy": baseline.version,
            "git_commit": next(filter(None, map(machine.git_commit, folders)), None),
            "hardware": described,
            "environment": environment,
            "plan": _asked(plan.request, plan.template) | chosen,
        }
    )


def find_to_resume(
    store: Store, request: Request, template: Job, label: str | None
) -> tuple[rows.Row, Request, Job] | None:
    """The newest run that was asked the same, or with an empty request simply the newest, and what it was asked."""
    runs = [run for run in reversed(store.runs()) if label in (None, run["label"])]
    if request != Request():
        asked = _asked(request, template).items()
        return next(
            ((run, request, template) for run in runs if asked <= json.loads(run["plan"]).items()), None
        )
    if not runs:
        raise UsageError(f"{store.path}: has no run to resume")
    plan = json.loads(runs[0]["plan"])
    stored: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value for name, value in plan["request"].items()
    }
    switches = {name: plan[name] for name in _SWITCHES}
    job = template.but(protocol=Protocol(**plan["protocol"]), limits=Limits(**plan["limits"]), **switches)
    return runs[0], Request(**stored), job


def check_resumable(record: rows.Row, plan: Plan) -> None:
    then, now = json.loads(record["hardware"]), machine.describe()
    for what, before, after in [
        *((name, then[name], now[name]) for name in ("cpu", "cores", "memory_gib", "gpus")),
        ("NumPy", record["numpy"], plan.columns[0].version),
    ]:
        if before != after:
            raise UsageError(
                f"cannot resume run {record['id']}: {what} was {before} and is now {after}; start a new run"
            )


def _asked(request: Request, template: Job) -> dict[str, Any]:
    """As it reads back from JSON."""
    asked = {"request": dataclasses.asdict(request), "protocol": dataclasses.asdict(template.protocol)}
    return json.loads(json.dumps(asked | {name: getattr(template, name) for name in _SWITCHES}))
