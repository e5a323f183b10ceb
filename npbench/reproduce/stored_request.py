"""What a stored run was asked to measure, to resume or replay it."""

from typing import Any

from npbench.errors import UsageError
from npbench.measure import provenance, stored_names
from npbench.measure.options import RunOptions
from npbench.measure.request import KernelRequest
from npbench.measure.work import Request
from npbench.models.request import ModelRequest
from npbench.records import RunSettings
from npbench.results.store import rows
from npbench.results.store.database import Store


def restore(plan: dict[str, Any]) -> KernelRequest | ModelRequest:
    values: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value for name, value in plan["request"].items()
    }
    known_as = tuple(plan.get("known_as", ()))
    if values.get("inference") is None:
        return KernelRequest(**values, known_as=known_as)
    shared = {name: values[name] for name in ("suites", "frameworks", "threads")}
    return ModelRequest(**shared, models=values["benchmarks"], test=values["inference"], known_as=known_as)


def asked(options: RunOptions) -> tuple[Request, RunSettings]:
    """What `run` is to measure. `--resume` without a selection stands for what the last run was asked."""
    settings, request = options.run_settings(), KernelRequest.of(options)
    if not options.resume or request != KernelRequest():
        return stored_names.named(request, options.db, options.file), settings
    with Store(options.db) as store:
        runs = provenance.resumable_runs(store, options.label)
        if not runs:
            raise UsageError(f"{store.path}: has no run to resume")
    plan = rows.stored_plan(runs[0])
    if plan["trace"] != settings.trace:
        level = plan["trace"] or "NO_TRACE"
        raise UsageError(f"resume run {runs[0]['id']} as it began: with --trace_level {level}")
    return restore(plan), provenance.stored_settings(plan).but(compilers=settings.compilers)
