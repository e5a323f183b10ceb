"""Making a case's inputs, and calling the reference on them or on others that it may not take."""

import contextlib
import copy
import functools
import signal
import time
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from npbench.measure.validation import precision
from npbench.measure.validation.outputs import Expected, observe
from npbench.measure.worker import streams
from npbench.measure.worker.examples import array_arguments
from npbench.records import NATIVE, Job
from npbench.suites.benchmark import Benchmark

# On changed inputs the reference may take this many times as long as on its own. It may never end.
SLOWDOWN = 8
_UNCHANGING = (int, float, complex, str, bytes, np.generic, type(None))


def initialise(bench: Benchmark, job: Job) -> dict[str, Any]:
    """The inputs for the job's parameters, in its dtype."""
    with contextlib.chdir(job.settings.home) if bench.spec.script else contextlib.nullcontext():
        made = bench.initialise(job.parameters)
    return made if job.dtype == NATIVE else precision.narrowed(made, bench.info["input_args"])


def call(
    bench: Benchmark,
    inputs: Mapping[str, Any],
    declared: list[str],
    context: contextlib.AbstractContextManager[None] | None = None,
) -> Expected:
    """What the reference makes of `inputs`, which stay as they are."""
    reference = bench.reference()
    arrays = {name: np.copy(inputs[name]) for name in array_arguments(bench, inputs)}
    others = {name: inputs[name] for name in bench.info["input_args"] if name not in arrays}
    objects = copy.deepcopy({name: one for name, one in others.items() if not isinstance(one, _UNCHANGING)})
    streams_of(bench).reset()
    with context or contextlib.nullcontext():
        result = bench.call(reference, others | objects | arrays)
    return observe(result, inputs, arrays, declared, objects)


@functools.cache
def streams_of(bench: Benchmark) -> streams.Streams:
    return streams.Streams(bench.reference())


class _TooLong(BaseException):
    """Not an `Exception`, which the reference might catch."""


@contextlib.contextmanager
def tentatively(patience: float) -> Iterator[None]:
    """Leave the block quietly if it fails, or after `patience` seconds of CPU time."""

    def interrupt(*_: object) -> None:
        raise _TooLong

    signal.signal(signal.SIGPROF, interrupt)
    with contextlib.suppress(Exception, SystemExit, _TooLong):
        signal.setitimer(signal.ITIMER_PROF, patience)
        try:
            with warnings.catch_warnings(action="ignore"):
                yield
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)


def attempt(
    bench: Benchmark,
    inputs: Mapping[str, Any],
    declared: list[str],
    context: contextlib.AbstractContextManager[None] | None,
    patience: float,
) -> Expected | None:
    """A call on inputs that the reference may not take."""
    with tentatively(patience):
        return call(bench, inputs, declared, context)
    return None


def patience_after(seconds: float) -> float:
    return 1 + SLOWDOWN * seconds


class Stopwatch:
    seconds = 0.0


@contextlib.contextmanager
def noting(troubles: set[str], timer: Stopwatch) -> Iterator[None]:
    """Note the kinds of floating-point error that NumPy meets, and the CPU time of this thread."""
    with np.errstate(all="call", call=lambda kind, _: troubles.add(kind)):
        start = time.thread_time()
        yield
        timer.seconds = time.thread_time() - start


def has_gaps(expected: Expected) -> bool:
    """Whether any output holds a NaN or an infinity."""
    arrays = map(np.asarray, expected.values())
    return any(array.dtype.kind in "fc" and not np.isfinite(array).all() for array in arrays)
