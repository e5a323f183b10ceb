"""Operators, library calls, CUDA calls and device kernels from PyTorch's profiler."""

import contextlib
import os
import re
from collections.abc import Iterator
from typing import Any

from npbench.spans import levels
from npbench.spans.recorder import MOST_EVENTS, Event, Recorder

# The operators through which others hand their work to a library.
_ML_LIBRARY = re.compile(r"aten::_?(mkldnn|mkl|nnpack|cudnn|miopen)_")
_SYSTEM_LIBRARY = re.compile(r"(cuda|cu|hip)[A-Z]")


def profile_torch(recorder: Recorder, device: str = "cpu") -> None:
    """If the recorder wants operators, give each later `recorder.call` those that it runs as children.

    profile_torch(recorder, "cuda:0")
    with recorder.call("predict"):
        model(batch)
    """
    if recorder.wants(levels.FRAMEWORK):
        on_device = device.startswith("cuda") and recorder.wants(levels.SYSTEM_LIBRARY)
        recorder.profiler = _Profiler("cuda" if on_device else None)


class _Profiler:
    """It starts anew for each call, because it sees only the thread that starts it."""

    def __init__(self, device: str | None) -> None:
        from torch.autograd.profiler import profile

        os.environ.setdefault("KINETO_LOG_LEVEL", "6")  # or two lines a call would bury a failure's output
        self.start = lambda: profile(use_device=device, use_kineto=True, record_shapes=True)
        self.seen: list[Any] = []
        with self.start():  # The first start is slow, and belongs to loading.
            pass

    @contextlib.contextmanager
    def watch(self) -> Iterator[None]:
        with self.start() as profile:
            yield
        self.seen += profile.kineto_results.events()

    def full(self) -> bool:
        return len(self.seen) >= MOST_EVENTS

    def stop(self) -> None:
        pass

    def events(self) -> Iterator[Event]:
        return map(_event, self.seen)


def _event(seen: Any) -> Event:
    name, level, thread = seen.name(), levels.FRAMEWORK, str(seen.device_resource_id())
    if seen.device_type().name != "CPU":
        level, thread = levels.HARDWARE, f"device stream {thread}"
    elif _SYSTEM_LIBRARY.match(name):
        level = levels.SYSTEM_LIBRARY
    elif _ML_LIBRARY.match(name):
        level = levels.ML_LIBRARY
    attributes = {"input_shapes": str(seen.shapes())} if seen.shapes() else {}
    return Event(name, level, seen.start_ns(), seen.end_ns(), thread, attributes)
