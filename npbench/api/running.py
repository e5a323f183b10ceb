"""Measuring benchmarks on frameworks."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

import pandas as pd

from npbench.api import naming
from npbench.api.arguments import (
    DATABASE,
    Names,
    PathLike,
    Paths,
    Progress,
    absolute,
    given,
    several,
    sweeps,
    texts,
)
from npbench.api.execution import carry_out
from npbench.errors import UsageError
from npbench.runner import options
from npbench.runner.executors import Cluster
from npbench.runner.plan import blank_job
from npbench.tracing import Tracer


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
    jobs: int = 1,
    resume: bool = False,
    label: str | None = None,
    machine: str | None = None,
    trace_level: str = "NO_TRACE",
    trace_to: PathLike | None = None,
    trace_protocol: str | None = None,
    scheduler: PathLike | None = None,
    client: Any = None,
    each_machine: bool = False,
    db: PathLike = DATABASE,
    suites: Paths | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Measure benchmarks on frameworks, store every trial in `db`, and return one row per cell.

    The arguments are those of `npbench run`; `parameters` is its `--set`, and a list there is a sweep. A failed
    cell is a row, not an exception. The frame's `attrs` hold the `run` id, whether it `failed`, `problems` with
    descriptors that were left out, and `notes`.
    """
    if cold and jobs != 1:
        raise UsageError("--jobs compiles into the cache, which --cold does not read; choose one")
    template = blank_job(options.limits(timeout, compile_timeout, max_memory)).but(
        protocol=options.protocol(protocol, repeat, trials, latency),
        cores=options.cores(several(pin)),
        validate=validate,
        latency=latency,
        cold=cold,
        compilers=int(options.positive("jobs", jobs, whole=True)),
    )
    request = options.Request(
        tuple(map(absolute, texts(suites))),
        absolute(file) if file else None,
        texts(benchmarks),
        texts(frameworks),
        preset,
        sweeps(parameters),
        texts(variants),
        origin,
        several(threads) or options.one_per_core(template.cores),
        given(rtol=rtol, atol=atol),
    )
    return carry_out(
        naming.named(request, db, file),
        template,
        db=db,
        label=label,
        machine=machine,
        resume=resume,
        tracer=Tracer(trace_level, trace_to, trace_protocol),
        cluster=Cluster.asked(scheduler, client, each_machine),
        progress=progress,
    ).frame()
