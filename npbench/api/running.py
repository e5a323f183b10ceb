"""Measuring benchmarks on frameworks."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal

import pandas as pd

from npbench.api import provenance
from npbench.api.arguments import DATABASE, Names, PathLike, Paths, Progress, given, several, sweeps, texts
from npbench.api.execution import execute
from npbench.runner import options
from npbench.runner.launch import Launcher
from npbench.runner.plan import blank_job, make_plan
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
    pin: int | Iterable[int] | None = None,
    protocol: Literal["smoke", "default", "rigorous"] = "default",
    repeat: int | None = None,
    trials: int | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    timeout: float = options.TIMEOUT_S,
    compile_timeout: float | None = None,
    max_memory: float | None = None,
    validate: bool = True,
    latency: bool = False,
    cold: bool = False,
    resume: bool = False,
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
    template = blank_job(options.limits(timeout, compile_timeout, max_memory)).but(
        protocol=options.protocol(protocol, repeat, trials, latency),
        cores=options.cores(several(pin)),
        validate=validate,
        latency=latency,
        cold=cold,
    )
    request = options.Request(
        tuple(map(_absolute, texts(suites))),
        _absolute(file) if file else None,
        texts(benchmarks),
        texts(frameworks),
        preset,
        sweeps(parameters),
        texts(variants),
        origin,
        several(threads) or options.one_per_core(template.cores),
        given(rtol=rtol, atol=atol),
    )
    record = None
    if resume and (os.path.exists(db) or request == options.Request()):
        with Store(db) as store:
            if earlier := provenance.find_to_resume(store, request, template, label):
                record, request, template = earlier
    with Launcher() as launcher:
        plan = make_plan(request, template, launcher)
        if record is not None:
            provenance.check_resumable(record, plan)
            plan.run = record["id"]
        elif resume:
            plan.notes.append("no stored run was asked the same, so this one started afresh")
        with Store(db, write=True) as store:
            return execute(
                plan, record or provenance.new_record(plan, label, machine), store, launcher, progress
            )


def _absolute(path: PathLike) -> str:
    """So that the run can be resumed from another folder."""
    return os.path.abspath(os.path.expanduser(path))
