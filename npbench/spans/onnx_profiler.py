"""Operators, CUDA calls and device kernels from ONNX Runtime's profiler."""

import contextlib
import json
import os
from collections.abc import Callable, Iterator
from typing import Any

from npbench.spans import levels
from npbench.spans.recorder import Event, Recorder

_LEVELS = {"Node": levels.FRAMEWORK, "Api": levels.SYSTEM_LIBRARY, "Kernel": levels.HARDWARE}
_CAPACITY = 1_000_000  # It ignores later events.
_ATTRIBUTES = ("provider", "input_type_shape", "output_type_shape")


def profiled_session(recorder: Recorder, options: Any, create: Callable[[], Any]) -> Any:
    """The session that `create` makes from `options`, profiled if the recorder wants operators.

        session = profiled_session(recorder, options, lambda: ort.InferenceSession(path, options))

    Runs inside `recorder.call` get their operators as children.
    """
    if not recorder.wants(levels.FRAMEWORK):
        return create()
    options.enable_profiling = True
    options.profile_file_prefix = os.path.abspath("onnxruntime")  # A worker's folder is scratch.
    session = create()
    recorder.profiler = _Profiler(session, recorder.cut)
    return session


class _Profiler:
    """It runs from the session's start, and shows nothing until it is stopped."""

    def __init__(self, session: Any, cut: set[str]) -> None:
        self.session, self.cut = session, cut
        self.origin = session.get_profiling_start_time_ns()

    def watch(self) -> contextlib.nullcontext[None]:
        return contextlib.nullcontext()

    def full(self) -> bool:
        return False

    def stop(self) -> None:
        self.path = self.session.end_profiling()

    def events(self) -> Iterator[Event]:
        # One event a line, and too many to parse at once.
        with open(self.path, encoding="utf-8", errors="replace") as file:
            for number, line in enumerate(file):
                if number == _CAPACITY:
                    self.cut.add(
                        f"the first {_CAPACITY:,} events of an ONNX Runtime session, its warm-up's included"
                    )
                with contextlib.suppress(json.JSONDecodeError):  # the brackets; names are not escaped either
                    entry = json.loads(line.rstrip().removesuffix(","))
                    if entry["cat"] in _LEVELS:
                        yield self._event(entry)
        os.remove(self.path)

    def _event(self, entry: dict[str, Any]) -> Event:
        level, name, arguments = _LEVELS[entry["cat"]], entry["name"], entry["args"]
        attributes = {key: str(arguments[key]) for key in _ATTRIBUTES if key in arguments}
        if level == levels.FRAMEWORK:
            name, attributes["node"] = arguments.get("op_name", name), name.removesuffix("_kernel_time")
        thread = f"device stream {arguments.get('stream')}" if level == levels.HARDWARE else str(entry["tid"])
        start = self.origin + entry["ts"] * 1000
        return Event(name, level, start, start + entry["dur"] * 1000, thread, attributes)
