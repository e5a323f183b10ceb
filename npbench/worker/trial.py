"""One trial: load a variant, check its first call, take samples, check the last."""

import contextlib
import dataclasses
import functools
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from npbench import cache, timing
from npbench.catalog.benchmark import Benchmark
from npbench.errors import Unavailable, one_line
from npbench.frameworks.base import Framework, Kernel
from npbench.frameworks.program import explain
from npbench.profiling import levels
from npbench.profiling.spans import Recorder
from npbench.records import BASELINE, TIMED, Job, Outcome
from npbench.validation.arrays import Tolerance, identical
from npbench.validation.outputs import Expected, Validator, Verdict, changed_input, flatten
from npbench.worker import exchange, latency, memory, probe
from npbench.worker.channel import Channel
from npbench.worker.reference import open_prepared


def run_trial(job: Job, channel: Channel) -> Outcome:
    recorder = Recorder(job.trace)
    outcome = _measure(job, channel, recorder)
    if not job.trace:
        return outcome
    channel.begin("collecting the trace", job.limits.load_s)
    return dataclasses.replace(outcome, spans=recorder.finish())


def _measure(job: Job, channel: Channel, recorder: Recorder) -> Outcome:
    assert job.variant is not None
    memory.settle_allocator()
    with recorder.span("import"):
        framework = probe.open_framework(job, channel)
        framework.attach_profiler(recorder)
    channel.begin("loading and compiling", job.limits.load_s)
    bench, data, expected = open_prepared(job)
    try:
        with recorder.span("load"):
            start = time.perf_counter()
            if probe.lists_own_ports(framework):
                kernel = probe.implementations(framework, bench)[job.variant.name]
            else:
                kernel = framework.load(bench, job.variant, data)
            load_s = time.perf_counter() - start
        port = _Port(job, channel, recorder, framework, bench, kernel, data, expected)
        with recorder.span("first call"):
            first_call_s = port.sample("running the first call") / 1e9
    except (MemoryError, Unavailable):
        raise
    except Exception as error:
        # A device that is full says nothing about what can be derived.
        if job.variant.origin == "written" or "out of memory" in str(error).lower():
            raise
        traceback.print_exc()
        return Outcome("unsupported", explain(error, bench.spec.kernels))

    status, reason = port.check()
    loaded = Outcome(status, reason, load_s=load_s, first_call_s=first_call_s, cache=cache.state())
    if status not in TIMED:
        return loaded

    sample = functools.partial(port.sample, "running a timed call")
    memory.forget_peak()
    with recorder.span("sampling"):
        if port.observer is None:
            samples, tail = timing.collect(sample, job.protocol), None
        else:
            samples, tail = port.observer.collect(sample, job.protocol)
    peak = memory.peak()
    last_status, last_reason = port.check()
    if last_status not in TIMED:
        status, reason = last_status, f"right on the first call, but on call {port.calls}: {last_reason}"
    return dataclasses.replace(
        loaded,
        status=status,
        reason=reason,
        samples_ns=samples,
        settings=probe.settings(framework),
        peak_memory=peak,
        latency=tail,
    )


def _unfinished(result: Any) -> bool:
    """Whether a result is still being computed, as JAX's can be, or has not even begun, as Dask's."""
    if isinstance(result, dict):
        return _unfinished(list(result.values()))
    if isinstance(result, tuple | list):
        return any(map(_unfinished, result))
    kind = type(result)
    return hasattr(kind, "__dask_graph__") or (hasattr(kind, "is_ready") and not result.is_ready())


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


class _Port:
    """A loaded variant with the strings that its framework generated for it."""

    def __init__(
        self,
        job: Job,
        channel: Channel,
        recorder: Recorder,
        framework: Framework,
        bench: Benchmark,
        kernel: Kernel,
        data: dict[str, Any],
        expected: Expected,
    ) -> None:
        self.job, self.channel, self.recorder, self.framework = job, channel, recorder, framework
        self.bench, self.kernel, self.data, self.expected = bench, kernel, data, expected
        context = {
            "__npb_impl": kernel,
            "__npb_copy": framework.copy_func(),
            "__npb_sync": framework.synchronize,
            **framework.imports(),
            **data,
        }
        self.observer = latency.Observer() if job.latency else None
        strings = framework.setup_str(bench, kernel), framework.exec_str(bench, kernel)
        clock: Callable[[], int] = self.observer or time.perf_counter_ns
        if recorder.wants(levels.MODEL):
            clock = _TracedClock(clock, recorder)
        self.call = timing.Call(*strings, context, clock)
        self.calls = 0

    def sample(self, phase: str) -> int:
        self.channel.begin(phase, self.job.limits.call_s)
        self.calls += 1
        return self.call.sample()

    def check(self) -> Verdict:
        """The verdict on the latest call."""
        if not self.job.validate:
            return "unchecked", "validation is off"
        self.channel.begin("checking the outputs", self.job.limits.load_s)
        try:
            with self.recorder.span("validation"):
                status, reason = self._judge()
            return status, reason + self._advice() * (status == "invalid")
        except MemoryError:
            raise
        except Exception as error:
            traceback.print_exc()
            return "error", f"the outputs could not be checked: {one_line(error)}"

    def _advice(self) -> str:
        assert self.job.variant is not None
        if self.framework.fname == BASELINE and self.job.variant.name == "default":
            return "; the reference does not repeat itself, so seed what it draws and keep no state between calls"
        return "; if that is only rounding, allow it with --atol or --rtol" if self.bench.spec.script else ""

    def _immutable(self, returned: list[Any]) -> bool:
        """An array that Python cannot assign to may still be a buffer that the port has written."""
        guessed = type(self.framework).immutable is Framework.immutable
        if not self.framework.immutable():
            return False
        if not guessed or len(returned) > len(self.expected.returned):
            return True
        to_host, copies = self.framework.copy_back_func(), self._copies()
        with contextlib.suppress(RuntimeError):  # JAX's, for a copy that was donated
            return all(
                identical(self.data[name], to_host(self.call.names[copies[name]]))
                for name in self.expected.updated
            )
        return True

    def _judge(self) -> Verdict:
        bench, names, to_host = self.bench, self.call.names, self.framework.copy_back_func()
        if "__npb_result" not in names:
            return "error", "the framework's exec_str does not set __npb_result"
        if _unfinished(names["__npb_result"]):
            return "error", (
                "the call returned before its result was computed, so its time would be wrong; wait in the port, "
                "or give the framework's class `asynchronous = True` and `synchronize`"
            )
        returned = flatten(names["__npb_result"], to_host)
        tolerance = Tolerance.of(bench.info, bench.spec.foreign, self.data)
        validator = Validator(self.expected, tolerance, self._immutable(returned), bench.spec.foreign)
        if validator.immutable:  # Its copies cannot have changed, and donated ones are gone.
            return validator.judge(returned, {})

        copies = self._copies()
        verdict = validator.judge(
            returned, {name: to_host(names[copies[name]]) for name in self.expected.updated}
        )
        if verdict[0] not in TIMED:
            return verdict
        pristine = exchange.load(Path(self.job.folder, "inputs"))
        for name in bench.info["input_args"]:
            if name not in self.expected.updated:
                after = to_host(names[copies[name]]) if name in copies else self.data[name]
                if reason := changed_input(name, after, pristine[name]):
                    return "invalid", reason
        return verdict

    def _copies(self) -> dict[str, str]:
        """For each array argument, the name under which the strings hold the copy that the port was given."""
        framework, info = self.framework, self.bench.info
        arrays, mutable = info["array_args"], framework.mutable_args(self.bench, self.kernel)
        copies = {name: framework.copy_name(name) for name in arrays}
        if len(mutable) == len(arrays) and set(mutable) != set(copies.values()):  # named the subclass's way
            copies = dict(zip(arrays, mutable, strict=True))
        if type(framework).inout_args is not Framework.inout_args:
            copies |= zip(info["output_args"], framework.inout_args(self.bench, self.kernel), strict=False)
        bound = {name: copy for name, copy in copies.items() if copy in self.call.names}
        return {name: name for name in info["output_args"]} | bound
