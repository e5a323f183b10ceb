"""Runs as NPBench's scripts and `Test` ask for them."""

from npbench.api.arguments import DATABASE, PathLike, Paths, Progress, texts
from npbench.api.execution import Measured, carry_out
from npbench.runner import options
from npbench.runner.plan import blank_job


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
) -> Measured:
    """One trial of `repeat` samples. NumPy is timed too only if `db` has no baseline that fits."""
    request = options.Request(texts(suites), None, texts(benchmark), (framework,), preset)
    template = blank_job(options.limits(timeout)).but(
        protocol=options.protocol("default", repeat, None),
        validate=validate,
        save_strict=save_strict,
        load_strict=load_strict,
    )
    return carry_out(
        request, template, db=db, progress=progress, reuse_baseline=True, stop_at_failure=not ignore_errors
    )
