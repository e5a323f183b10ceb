"""Runs as NPBench's scripts and `Test` ask for them."""

import pandas as pd

from npbench.api.arguments import DATABASE, PathLike, Paths, Progress, texts
from npbench.api.execution import execute
from npbench.api.provenance import new_record
from npbench.runner import options
from npbench.runner.launch import Launcher
from npbench.runner.plan import blank_job, make_plan
from npbench.store.database import Store


def run_like_npbench(
    benchmark: str | None,
    framework: str,
    preset: str,
    validate: bool,
    repeat: int,
    timeout: float,
    *,
    ignore_errors: bool = True,
    save_strict: bool = False,
    load_strict: bool = False,
    db: PathLike = DATABASE,
    suites: Paths | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """One trial of `repeat` samples. NumPy is timed too only if `db` has no baseline that fits."""
    request = options.Request(texts(suites), None, texts(benchmark), (framework,), preset)
    template = blank_job(options.limits(timeout)).but(
        protocol=options.protocol("default", repeat, None),
        validate=validate,
        save_strict=save_strict,
        load_strict=load_strict,
    )
    with Launcher() as launcher:
        plan = make_plan(request, template, launcher)
        with Store(db, write=True) as store:
            record = new_record(plan, None, None)
            return execute(
                plan,
                record,
                store,
                launcher,
                progress,
                reuse_baseline=True,
                stop_at_failure=not ignore_errors,
            )
