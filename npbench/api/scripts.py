"""Runs as NPBench's scripts and `Test` ask for them."""

import dataclasses

import pandas as pd

from npbench.api.arguments import DATABASE, PathLike, Paths, Progress, texts
from npbench.api.running import Run
from npbench.runner import options
from npbench.runner.launch import Launcher
from npbench.runner.plan import blank_job, make_plan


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
    template = dataclasses.replace(
        blank_job(options.limits(timeout)),
        protocol=options.protocol("default", repeat, None),
        validate=validate,
        save_strict=save_strict,
        load_strict=load_strict,
    )
    with Launcher() as launcher:
        plan = make_plan(request, template, launcher)
        return Run(
            plan, launcher, progress, reuse_baseline=True, stop_at_failure=not ignore_errors
        ).carry_out(db)
