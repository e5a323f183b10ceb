"""Carrying out a scenario: calibrating, trying again where calibration was off, and searching for the peak."""

import dataclasses
import math
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

from npbench.models.loadgen import Test, run_test
from npbench.models.loadgen_keys import LOADED
from npbench.models.pipeline import Pipeline
from npbench.models.sampling import timed_samples
from npbench.models.settings import Settings
from npbench.models.system_under_test import Monitor

TIME_S = 10.0
SAMPLES_PER_QUERY = 8
MAX_LATENCY_S = 0.1

_CALIBRATION_S = 0.2
_CALIBRATION_SAMPLES = 16
# So quick a model is slowed by LoadGen itself, which would fill the memory with queries that are never issued.
_PILOT_FROM_SAMPLES = 500_000
# Above this many samples a second, half of what bare calls reach could saturate a Server.
_PILOT_FROM_RATE = 5_000
_PILOT_SAMPLES = 256
_MARGIN = 1.1  # A test that is expected to be slower than it is ends too early.
_ATTEMPTS = 3
# The peak search ends when the lowest INVALID rate is within this factor of the highest VALID one.
_PEAK_PRECISION = 1.05
_PEAK_HALVINGS = 3


@dataclass(frozen=True)
class Measurement:
    test: Test  # the one that counts
    attempts: list[tuple[float, bool]]  # each test's rate, and whether it was valid


def calibrate(pipeline: Pipeline, monitor: Monitor, settings: Settings) -> float:
    """The samples per second that the scenario's usual batch gives. This also warms the backend up for it."""
    size = 1 if settings.scenario in ("SingleStream", "Server") else pipeline.batch_size
    if settings.scenario == "MultiStream":
        size = min(size, settings.samples_per_query or SAMPLES_PER_QUERY)
    samples = pipeline.samples
    loaded = timed_samples(samples.count, settings, _CALIBRATION_SAMPLES)
    samples.load(loaded)
    times: list[float] = []
    # The first batch of a size is slow. More than a thousand tell nothing new, and fill a profiler's memory.
    while len(times) < 2 or (sum(times[1:]) < _CALIBRATION_S and len(times) < 1000):
        batch = [loaded[(len(times) * size + place) % len(loaded)] for place in range(size)]
        monitor.working()
        start = time.perf_counter()
        pipeline.answer(batch)
        times.append(time.perf_counter() - start)
    monitor.waiting()
    samples.unload(loaded)
    return size / statistics.median_low(times)


def measure(pipeline: Pipeline, monitor: Monitor, asked: Settings, capacity: float) -> Measurement:
    settings = dataclasses.replace(
        asked,
        max_batchsize=pipeline.batch_size,
        time=asked.time or TIME_S,
        samples_per_query=asked.samples_per_query or SAMPLES_PER_QUERY,
        # A round number, so that two backends are likely to be held to the same.
        max_latency=asked.max_latency or max(MAX_LATENCY_S, 10.0 ** math.ceil(math.log10(10 / capacity))),
    )
    attempts = []

    def attempt(rate: float) -> Test:
        with pipeline.samples.recorder.span("loadgen", scenario=settings.scenario, samples_per_second=rate):
            test = run_test(pipeline, monitor, settings, rate)
        attempts.append((rate, test.valid))
        return test

    server = settings.scenario == "Server"
    rate = settings.qps or _first_rate(pipeline, monitor, settings, capacity)
    if settings.find_peak_performance:
        return Measurement(_find_peak(attempt, rate), attempts)
    test = attempt(rate)
    while not (test.valid or settings.qps or test.system.error or len(attempts) == _ATTEMPTS):
        if server and _overloaded(test):
            rate /= 4
        elif test.too_short and not settings.conf.keys() & {"max_duration", "max_query_count"}:
            rate = 1.5 * max(rate, test.throughput)
        else:
            break
        test = attempt(rate)
    return Measurement(test, attempts)


def _first_rate(pipeline: Pipeline, monitor: Monitor, settings: Settings, capacity: float) -> float:
    if settings.accuracy:
        return capacity
    if settings.scenario == "Server":
        if capacity > _PILOT_FROM_RATE:
            stream = dataclasses.replace(settings, scenario="SingleStream", find_peak_performance=False)
            capacity = _pilot(pipeline, monitor, stream, capacity)
        return capacity / 2
    if capacity * (settings.time or TIME_S) > _PILOT_FROM_SAMPLES:
        capacity = _pilot(pipeline, monitor, settings, capacity)
    return capacity * _MARGIN


def _pilot(pipeline: Pipeline, monitor: Monitor, settings: Settings, capacity: float) -> float:
    """The samples per second of a brief test, which unlike `capacity` include what a query costs."""
    brief = dataclasses.replace(
        settings, time=_CALIBRATION_S, conf={LOADED: min(settings.conf[LOADED], _PILOT_SAMPLES)}
    )
    with pipeline.samples.recorder.opaque("pilot"):
        pilot = run_test(pipeline, monitor, brief, capacity)
    if pilot.system.error is not None:
        raise pilot.system.error
    return pilot.throughput


def _find_peak(attempt: Callable[[float], Test], rate: float) -> Test:
    """The VALID test of the highest rate, by doubling and then bisecting; if there is none, the last.

    LoadGen's own search goes on to a tenth of a query per second, and judges no step by its early stopping.
    """
    best, low, high, floor = None, 0.0, math.inf, rate / 2**_PEAK_HALVINGS
    while True:
        test = attempt(rate)
        if test.valid:
            best, low = test, rate
        elif test.system.error is not None or (best is None and (rate <= floor or not _overloaded(test))):
            return test
        else:
            high = rate
        if best is not None and high <= low * _PEAK_PRECISION:
            return best
        rate = high / 2 if best is None else 2 * low if high == math.inf else math.sqrt(low * high)


def _overloaded(test: Test) -> bool:
    return bool(test.system.dropped or test.values.get("result_overlatency_query_count"))
