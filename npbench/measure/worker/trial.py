"""One trial: load a variant, take samples, and check every call."""

import ast
import contextlib
import dataclasses
import statistics
import time
import traceback
from collections.abc import Callable
from typing import Any

from npbench import cache
from npbench.errors import Unavailable, Unsupported
from npbench.frameworks import derived_files
from npbench.frameworks.base import Framework
from npbench.measure import port_precision, timing
from npbench.measure.validation.outputs import Verdict
from npbench.measure.worker import end_to_end, energy, faults, latency, memory, probe, turns, unseen_calls
from npbench.measure.worker.channel import LOADING, Channel
from npbench.measure.worker.checked_calls import CheckedCalls, Port
from npbench.measure.worker.examples import Example, open_example
from npbench.records import RANDOM_NUMBERS, REMARKS, TIMED, UNRANKED, Job, Kernel, Outcome, Protocol, Variant
from npbench.spans import levels
from npbench.spans.recorder import Recorder
from npbench.suites.benchmark import Benchmark

_BRIEF = Protocol(trials=1, min_samples=5, min_seconds=0.05, max_seconds=1.0)


class _Wrong(Exception):
    """A timed call failed its check. The arguments are the verdict."""


def run_trial(job: Job, channel: Channel) -> Outcome:
    recorder = Recorder(job.settings.trace)
    try:
        outcome = _measure(job, channel, recorder)
    except Exception as error:
        failure, phase = str(error), channel.phase
        has_raised = faults.ASSUMED not in failure
        if has_raised and not isinstance(error, ValueError | ArithmeticError | RuntimeError):
            raise
        if (excused := faults.excuse(job, channel, failure, has_raised=has_raised)) is None:
            channel.begin(phase, job.limits.load_s)
            raise
        outcome = excused
    if outcome.status == "invalid" or (faults.ASSUMED in outcome.reason and outcome.status != "unsupported"):
        outcome = faults.excuse(job, channel, outcome.reason) or outcome
    if not job.settings.trace:
        return outcome
    channel.begin("collecting the trace", job.limits.load_s)
    return dataclasses.replace(outcome, spans=recorder.finish())


def _measure(job: Job, channel: Channel, recorder: Recorder) -> Outcome:
    assert job.variant is not None
    memory.settle_allocator()
    with recorder.span("import"):
        framework = probe.open_framework(job, channel)
        framework.attach_profiler(recorder)
    channel.begin(LOADING, job.limits.load_s)
    bench, example = open_example(job)
    variant = job.variant
    if variant.text is not None:
        variant = dataclasses.replace(variant, path=str(derived_files.place(variant.text)))
    on_numpy = (
        job.settings.end_to_end
        and not probe.lists_own_ports(framework)
        and end_to_end.has_drop_in(bench, variant)
    )
    observer = latency.Observer() if job.settings.latency else None
    clock: Callable[[], int] = observer or time.perf_counter_ns
    if recorder.wants(levels.MODEL):
        clock = _TracedClock(clock, recorder)
    try:
        with recorder.span("load"):
            start = time.perf_counter()
            kernel = load(framework, bench, variant, example, on_numpy)
            load_s = time.perf_counter() - start
        port = Port(
            job,
            channel,
            end_to_end.OnNumPy(framework) if on_numpy else framework,
            bench,
            kernel,
            example.contents,
        )
        if job.settings.end_to_end:
            port.converts = end_to_end.needs_converting(port.framework, bench, example.inputs)
        calls = CheckedCalls(port, example, clock)
        with recorder.span("first call"):
            first_ns = calls.sample("running the first call")
    except (MemoryError, Unavailable):
        raise
    except Exception as error:
        # Only what has no file may fail for want of support; and a device that is full says nothing about that.
        if variant.origin == "written" or variant.text is not None or "out of memory" in str(error).lower():
            raise
        traceback.print_exc()
        return Outcome("unsupported", faults.explain(error, job))

    with recorder.span("validation"):
        verdict = calls.check()
    loaded = Outcome(*verdict, load_s=load_s, first_call_s=first_ns / 1e9, cache=cache.state())
    if loaded.status not in TIMED:
        return dataclasses.replace(
            loaded, settings=_unranked(calls, first_ns) if loaded.status == "invalid" else {}
        )

    loaded = dataclasses.replace(loaded, **calls.errors() if job.settings.validate else {})

    def insist(verdict: Verdict) -> None:
        if verdict[0] not in TIMED:
            raise _Wrong(verdict[0], f"right on the first call, but on call {calls.count}: {verdict[1]}")

    def sample() -> int:
        nanoseconds = calls.sample("running a timed call")
        insist(calls.check(inputs_too=False))
        return nanoseconds

    memory.forget_peak()
    try:
        with recorder.span("sampling"):
            if observer:
                samples, tail = observer.collect(sample, job.settings.protocol)
            elif job.paired:
                samples, tail = turns.collect(sample, calls.call.forget, channel), None
                channel.begin("finishing", job.limits.load_s)
            else:
                samples, tail = timing.collect(sample, job.settings.protocol), None
        peak = memory.peak()
        with recorder.span("validation"):
            insist(calls.check())
            calls.call.forget()
            if (
                job.settings.validate
                and job.unseen
                and (verdict := unseen_calls.check(calls, first_ns, samples))[0] != "ok"
            ):
                raise _Wrong(*verdict)
    except _Wrong as wrong:
        unranked = _unranked(calls, first_ns) if wrong.args[0] == "invalid" else {}
        return dataclasses.replace(loaded, status=wrong.args[0], reason=wrong.args[1], settings=unranked)
    remarks = [*_remarks(port), *example.contents.remarks, *port_precision.remarks(job, port.is_reference)]
    settings = probe.settings(framework) | ({"remarks": remarks} if remarks else {})
    loaded = dataclasses.replace(loaded, metrics=energy.per_call(calls))
    return dataclasses.replace(loaded, samples_ns=samples, settings=settings, peak_memory=peak, latency=tail)


def _unranked(calls: CheckedCalls, first_ns: int) -> dict[str, Any]:
    """The time of a wrong port, kept apart from the samples so that nothing can rank it."""
    if not calls.port.job.timed or calls.port.job.paired:
        return {}
    samples = [first_ns]
    with contextlib.suppress(Exception):
        if first_ns < calls.port.job.limits.call_s * 1e9 / 4:
            samples = timing.collect(lambda: calls.sample("running a timed call"), _BRIEF)
    return {UNRANKED: statistics.median(samples) / 1e9}


def _remarks(port: Port) -> list[str]:
    """Those in the header of a derived file."""
    if port.is_reference:
        return [f"{RANDOM_NUMBERS}: every call starts from the same ones."] * port.contents.draws
    text = port.job.variant.text if port.job.variant else None
    header = ast.get_docstring(ast.parse(text)) or "" if text else ""
    paragraphs = (" ".join(paragraph.split()) for paragraph in header.split("\n\n"))
    return [one for one in paragraphs if one.partition(": ")[0] in REMARKS]


def load(
    framework: Framework, bench: Benchmark, variant: Variant, example: Example, on_numpy: bool
) -> Kernel:
    if on_numpy:
        return framework.load_drop_in(bench, variant, example.inputs)
    if probe.lists_own_ports(framework):
        return probe.implementations(framework, bench)[variant.name]
    if variant.is_decorator and framework.has_decorator:
        if example.expected.changed:
            raise Unsupported("the function changes a list, a dict or an object that it is given")
        return framework.decorate(bench, example.inputs)
    return framework.load(bench, variant, example.inputs)


class _TracedClock:
    """A clock for `timeit` that puts a span around each timed call, and so leaves out the copying of its inputs."""

    def __init__(self, clock: Callable[[], int], recorder: Recorder) -> None:
        self.clock, self.recorder = clock, recorder
        self.readings = 0
        self.span = contextlib.ExitStack()

    def __call__(self) -> int:
        self.readings += 1
        if self.readings % 2 == 0:
            with self.span:
                return self.clock()
        if self.readings > 1:  # The first call may compile, which would fill the profile.
            self.span.enter_context(self.recorder.call("call"))
        return self.clock()
