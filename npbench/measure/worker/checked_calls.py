"""Calling a loaded port through its framework's strings, and checking what each call leaves behind."""

import contextlib
import copy
import functools
import time
import traceback
import zlib
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from npbench import nesting
from npbench.errors import one_line
from npbench.frameworks.base import Framework, Kernel
from npbench.measure import timing
from npbench.measure.validation import values
from npbench.measure.validation.outputs import Validator, Verdict, changed_input, contents
from npbench.measure.worker.channel import Channel
from npbench.measure.worker.examples import Contents, Example
from npbench.measure.worker.streams import SEED, Streams
from npbench.records import BASELINE, TIMED, Job
from npbench.suites.benchmark import Benchmark
from npbench.tolerance import Tolerance, identical

_EARLY = (
    "the call returned before its result was computed ({}), so its time would be wrong; finish the work in the "
    "port, or give the framework's class `asynchronous = True` and `synchronize`"
)


class _Unfinished(Exception):
    """A result that may still have work to do."""


@dataclass
class Port:
    """A loaded variant."""

    job: Job
    channel: Channel
    framework: Framework
    bench: Benchmark
    kernel: Kernel
    contents: Contents
    immutable: bool | None = None  # whether it returns the arrays that it updates; known after its first call
    converts: bool = False  # whether the clock also runs while arrays go to the framework and come back

    @property
    def is_reference(self) -> bool:
        assert self.job.variant is not None
        return self.framework.fname == BASELINE and self.job.variant.name == "default"

    def call(self, inputs: Mapping[str, Any], clock: Callable[[], int] = time.perf_counter_ns) -> timing.Call:
        framework = self.framework
        context = {
            "__npb_impl": self.kernel,
            "__npb_copy": framework.copy_func(),
            "__npb_sync": framework.synchronize,
            **framework.imports(),
            **inputs,
        }
        setup, call = (
            framework.setup_str(self.bench, self.kernel),
            framework.exec_str(self.bench, self.kernel),
        )
        fresh = functools.partial(self._fresh, inputs)
        if not self.converts:
            return timing.Call(setup, call, context, clock, fresh)
        context |= {"__npb_targets": functools.partial(self._targets, inputs), "__npb_home": self._way_home()}
        # What comes home has a name, so that it is freed outside the clock.
        statement = f"{setup}\n{call}\n__npb_on_host = __npb_home(globals(), __npb_updated)"
        return timing.Call("__npb_updated = __npb_targets()", statement, context, clock, fresh)

    def _fresh(self, inputs: Mapping[str, Any]) -> dict[str, Any]:
        """The strings copy the arrays. This does the rest that a call must find as the first one did."""
        if self.contents.draws:
            self._streams.reset()
            self.framework.seed(SEED)
        objects = [name for name in self.contents.updated if name not in self.bench.info["output_args"]]
        return copy.deepcopy({name: inputs[name] for name in objects})

    @functools.cached_property
    def _streams(self) -> Streams:
        return Streams(self.kernel)

    def copies(self, bound: Container[str]) -> dict[str, str]:
        """For each array argument, the name under which the strings hold the copy that the port was given."""
        return {name: name for name in self.bench.info["output_args"]} | {
            name: own for name, own in self._copy_names.items() if own in bound
        }

    @functools.cached_property
    def _copy_names(self) -> dict[str, str]:
        framework, bench, kernel = self.framework, self.bench, self.kernel
        arrays, mutable = bench.info["array_args"], framework.mutable_args(bench, kernel)
        copies = {name: framework.copy_name(name) for name in arrays}
        if len(mutable) == len(arrays) and set(mutable) != set(copies.values()):  # named the subclass's way
            copies = dict(zip(arrays, mutable, strict=True))
        if type(framework).inout_args is not Framework.inout_args:
            copies |= zip(bench.info["output_args"], framework.inout_args(bench, kernel), strict=False)
        return copies

    def _targets(self, inputs: Mapping[str, Any]) -> dict[str, np.ndarray]:
        """They stand for the caller's arrays that the reference updates."""
        return {name: np.copy(inputs[name]) for name in self.bench.info["output_args"]}

    def _way_home(self) -> Callable[[dict[str, Any], dict[str, np.ndarray]], list[Any]]:
        """A function that brings a call's results to the host, and writes the updated arrays into the caller's."""
        to_host, immutable, copies = (
            self.framework.copy_back_func(),
            self.framework.immutable(),
            self._copy_names,
        )

        def bring_home(names: dict[str, Any], targets: dict[str, np.ndarray]) -> list[Any]:
            returned = nesting.flatten(names["__npb_result"], to_host)
            if immutable if self.immutable is None else self.immutable:
                for target, value in zip(reversed(targets.values()), reversed(returned), strict=False):
                    if np.shape(value) == target.shape:  # If not, validation will say what is wrong.
                        target[...] = value
            else:
                for name, target in targets.items():
                    target[...] = to_host(names.get(copies.get(name, name), names[name]))
            return returned

        return bring_home


class CheckedCalls:
    """Calls of a port on one example."""

    def __init__(self, port: Port, example: Example, clock: Callable[[], int] = time.perf_counter_ns) -> None:
        self.port, self.example = port, example
        self.call = port.call(example.inputs, clock)
        self.to_host = port.framework.copy_back_func()
        self.count = 0
        self.verdicts: dict[
            int, Verdict
        ] = {}  # by the checksum of the outputs, which most ports repeat exactly

    def sample(self, phase: str) -> int:
        self.port.channel.begin(phase, self.port.job.limits.call_s)
        self.count += 1
        return self.call.sample()

    def check(self, inputs_too: bool = True) -> Verdict:
        """The verdict on the latest call."""
        if not self.port.job.settings.validate:
            return "unchecked", "validation is off"
        self.port.channel.begin("checking the outputs", self.port.job.limits.load_s)
        try:
            status, reason = self._outputs()
            if inputs_too and status in TIMED and (changed := self._changed_input()):
                return "invalid", changed
            return status, reason
        except _Unfinished as sign:
            return "error", _EARLY.format(sign)
        except MemoryError:
            raise
        except Exception as error:
            traceback.print_exc()
            return "error", f"the outputs could not be checked: {one_line(error)}"

    def errors(self) -> dict[str, Any]:
        """The fields of an outcome that say how far the first call and NumPy are from the answer in float64."""
        pairs = self._validator.errors.values()
        return {
            "relative_error": max((ours for ours, _ in pairs), default=None),
            "numpy_relative_error": max((numpys for _, numpys in pairs), default=None),
        }

    def _outputs(self) -> Verdict:
        names, expected = self.call.names, self.example.expected
        if "__npb_result" not in names:
            return "error", "the framework's exec_str does not set __npb_result"
        returned, layout = nesting.take_apart(names["__npb_result"], self._finished, expected.classes)
        if self.port.immutable is None:
            self.port.immutable = self._immutable(returned)
        # An immutable port's copies cannot have changed, and donated ones are gone.
        own = () if self.port.immutable else expected.updated
        updated = {name: self.to_host(names[self._copies[name]]) for name in own}
        changed = {name: contents(names[name]) for name in expected.changed}
        held = [value for own in changed.values() for value in own]
        outputs = [np.asarray(value) for value in (*returned, *updated.values(), *held)]
        glance = _glance(
            outputs
        )  # At once: a thread that is still at work has less left with every microsecond.
        checksum = _checksum(outputs, layout)
        if checksum not in self.verdicts:
            status, reason = self._validator.judge(returned, layout, updated, changed)
            if status == "invalid":
                time.sleep(0.02)  # for that thread to show itself
                reason += self._cause(outputs)
            self.verdicts[checksum] = status, reason
        if _glance(outputs) != glance:
            raise _Unfinished("another thread was still writing it")
        return self.verdicts[checksum]

    def _finished(self, value: Any) -> Any:
        """`value` on the host, if it is of a type that the clock has waited for."""
        kind = type(value)
        if kind is np.ndarray:
            return self.to_host(value)
        if hasattr(kind, "__dask_graph__") or (hasattr(kind, "is_ready") and not value.is_ready()):
            raise _Unfinished(f"the {kind.__name__} was not ready")
        host = self.to_host(value)
        if isinstance(value, np.ndarray) or _package(kind) in self._awaited:
            return host
        if isinstance(host, np.ndarray) and not hasattr(
            value, "__array__"
        ):  # The framework's class knows it.
            return host
        np.asarray(host)  # If this fails, that is the plainer fault.
        raise _Unfinished(
            f"it gave a {kind.__name__}, which is no array of this framework and may compute later"
        )

    @functools.cached_property
    def _awaited(self) -> set[object]:
        own = self.port.framework.copy_func()(np.zeros(2))
        return {_package(type(value)) for value in (own, *self.example.expected.returned)} - {"builtins"}

    @functools.cached_property
    def _validator(self) -> Validator:
        port, foreign = self.port, self.port.bench.spec.foreign
        validator = self.example.validator(Tolerance.of(port.bench.info, foreign), port.channel)
        validator.immutable, validator.foreign = bool(port.immutable), foreign
        if port.is_reference:  # It must repeat itself, so its own unsteadiness is no excuse.
            validator.margins, validator.credits_accuracy = None, False
        return validator

    def _cause(self, outputs: list[np.ndarray]) -> str:
        if self.port.is_reference:
            return "; the reference does not repeat itself, so keep no state between calls"
        if (
            self.example.contents.draws
            and self.port.job.variant
            and self.port.job.variant.origin == "written"
        ):
            return "; the reference draws random numbers, so a port must draw the same ones in the same order"
        expected = [np.asarray(value) for value in self.example.expected.values()]
        lost = sum(map(_count_lost, outputs)) > sum(map(_count_lost, expected))
        tiny = values.has_subnormals(self.example.inputs) or (
            lost and ("underflow" in self.example.contents.troubles or values.has_subnormals(expected))
        )
        if tiny and self._flushes_subnormals():
            return (
                f"; {self.port.framework.info['full_name']} takes subnormal numbers (those under 2e-308, or 1e-38 "
                "in float32) for zero, and this case has some; rescale the data"
            )
        return ""

    def _flushes_subnormals(self) -> bool:
        with contextlib.suppress(Exception):  # Not every framework's arrays have arithmetic.
            tiny = self.port.framework.copy_func()(np.full(2, 1e-40, np.float32))
            return not np.asarray(self.to_host(tiny + tiny)).any()
        return False

    def _changed_input(self) -> str | None:
        if self.port.immutable:
            return None
        pristine, copies = self.example.pristine(), self._copies
        for name in self.port.bench.info["input_args"]:
            if name not in self.example.expected.changing:
                after = (
                    self.to_host(self.call.names[copies[name]])
                    if name in copies
                    else self.example.inputs[name]
                )
                if reason := changed_input(name, after, pristine[name]):
                    return reason
        return None

    def _immutable(self, returned: list[Any]) -> bool:
        """An array that Python cannot assign to may still be a buffer that the port has written."""
        framework, expected = self.port.framework, self.example.expected
        if not framework.immutable():
            return False
        if type(framework).immutable is not Framework.immutable or len(returned) > len(expected.returned):
            return True
        with contextlib.suppress(RuntimeError):  # JAX's, for a copy that was donated
            return all(
                identical(self.example.inputs[name], self.to_host(self.call.names[self._copies[name]]))
                for name in expected.updated
            )
        return True

    @functools.cached_property
    def _copies(self) -> dict[str, str]:
        return self.port.copies(self.call.names)


def _package(kind: type) -> object:
    """The library that a type belongs to; or the type itself, if a suite or npbench defines it."""
    package = kind.__module__.partition(".")[0]
    return kind if package == "npbench" else package


def _glance(arrays: list[np.ndarray]) -> list[bytes]:
    """A few elements of each, from the last to the first."""
    return [array.flat[:: -(array.size // 64 | 1)].tobytes() for array in arrays]


def _checksum(arrays: list[np.ndarray], layout: nesting.Layout) -> int:
    checksum = zlib.crc32(
        repr((layout, [(array.shape, array.strides, array.dtype.str) for array in arrays])).encode()
    )
    for array in arrays:
        flat = array.ravel(order="K")
        checksum = zlib.crc32(flat.tobytes() if array.dtype.hasobject else flat.view(np.uint8).data, checksum)
    return checksum


def _count_lost(array: np.ndarray) -> int:
    """Zeros, and what dividing by them gives."""
    return int(np.count_nonzero((array == 0) | ~np.isfinite(array))) if array.dtype.kind in "fc" else 0
