"""What the reference job adds in a float32 case: the answer in float64, and where the reference leaves float32."""

import inspect
from collections.abc import Container, Mapping
from typing import Any

import numpy as np

from npbench.errors import Unsupported
from npbench.measure.validation import precision
from npbench.measure.validation.outputs import Expected
from npbench.measure.worker import array_files, examples
from npbench.measure.worker.channel import Channel
from npbench.measure.worker.reference_calls import attempt, has_gaps
from npbench.measure.worker.watched_dtypes import Seen, watching
from npbench.records import NO_ERROR, USES_FLOAT64, Job
from npbench.suites.benchmark import Benchmark

# Showing every value slows a loop in Python down.
_WATCHED = 4


def examine(
    bench: Benchmark,
    job: Job,
    channel: Channel,
    inputs: Mapping[str, Any],
    expected: Expected,
    patience: float,
) -> list[str]:
    """Keep the answer in float64 to the case's own inputs, and return the remarks that all its cells share."""
    channel.begin("following the reference's precision", job.limits.load_s + 4 * _WATCHED * patience)
    place = _first_use(bench, inputs, precision.NARROWER, patience)
    remarks = [f"{USES_FLOAT64}: {place}, although the inputs are float32."] * bool(place)
    if not job.settings.validate:
        return remarks
    wide = precision.widened(inputs, bench.info["input_args"])
    if (exact := attempt(bench, wide, list(expected.updated), None, 2 * patience)) is None:
        return [*remarks, f"{NO_ERROR}: the reference fails on float64 inputs."]
    if has_gaps(expected) and not has_gaps(exact):
        raise Unsupported(
            "the reference gives NaN or infinity in float32, and none in float64; leave out --dtype"
        )
    if place := _first_use(bench, wide, precision.WIDER, patience):
        return [*remarks, f"{NO_ERROR}: {place} even on float64 inputs, so there is no answer in float64."]
    array_files.save(examples.path(job, "exact", examples.OWN), exact)
    return remarks


def keep_exact(
    bench: Benchmark, job: Job, example: str, inputs: Mapping[str, Any], updated: list[str], patience: float
) -> None:
    """For a further example, if the case's own has one."""
    if examples.path(job, "exact", examples.OWN).exists():
        wide = precision.widened(inputs, bench.info["input_args"])
        if exact := attempt(bench, wide, updated, None, 2 * patience):
            array_files.save(examples.path(job, "exact", example), exact)


def _first_use(
    bench: Benchmark, inputs: Mapping[str, Any], dtypes: Container[np.dtype], patience: float
) -> str:
    home = getattr(inspect.unwrap(bench.reference()), "__globals__", {})
    try:
        with np.errstate(all="ignore"), watching(home, dtypes):
            attempt(bench, inputs, [], None, _WATCHED * patience)
    except Seen as seen:
        return str(seen)
    return ""
