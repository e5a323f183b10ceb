"""Runs as NPBench's scripts and `Test` ask for them."""

import contextlib
import dataclasses
from dataclasses import dataclass

from npbench.measure.options import RunOptions
from npbench.measure.request import KernelRequest
from npbench.measure.session import Session, Stop
from npbench.records import FAILED, Findings, Trial
from npbench.results.summaries import Summary


@dataclass(frozen=True, kw_only=True)
class ScriptOptions(RunOptions):
    ignore_errors: bool = True
    save_strict: bool = False
    load_strict: bool = False


def run_like_npbench(options: ScriptOptions) -> Findings[Summary]:
    """NumPy is timed too only if the database has no baseline that fits."""
    request = KernelRequest.of(options)
    settings = options.run_settings().but(save_strict=options.save_strict, load_strict=options.load_strict)
    with Session(request, settings, options) as session:
        work = dataclasses.replace(request.select(settings, session.launcher), reuses_baseline=True)
        return session.measure(session.plan(work), *([] if options.ignore_errors else [_UntilFailure()]))


class _UntilFailure(contextlib.nullcontext[None]):
    notes: list[str] = []

    def observe(self, trial: Trial) -> None:
        if trial.outcome.status in FAILED:
            raise Stop
