"""Operators from the step statistics of a TensorFlow session."""

import contextlib
import re
from collections.abc import Callable, Iterator
from typing import Any

from npbench.spans import levels
from npbench.spans.recorder import MOST_EVENTS, Event, Recorder

_OPERATOR = re.compile(r" = (\w+)\(")  # in a label like "dense/add = AddV2(x, y)"


def profiled_run(recorder: Recorder, session: Any) -> Callable[[Any, Any], Any]:
    """The session's `run`. If the recorder wants operators, runs inside `recorder.call` get theirs as children."""
    if not recorder.wants(levels.FRAMEWORK):
        return session.run
    recorder.profiler = profiler = _Profiler()
    return lambda outputs, inputs: session.run(outputs, inputs, *profiler.asked)


class _Profiler:
    def __init__(self) -> None:
        self.asked: tuple[Any, ...] = ()
        self.seen: list[Any] = []

    @contextlib.contextmanager
    def watch(self) -> Iterator[None]:
        from tensorflow.core.protobuf.config_pb2 import RunMetadata, RunOptions

        metadata = RunMetadata()
        self.asked = RunOptions(trace_level=RunOptions.SOFTWARE_TRACE), metadata
        try:
            yield
        finally:
            self.asked = ()
        self.seen += [node for device in metadata.step_stats.dev_stats for node in device.node_stats]

    def full(self) -> bool:
        return len(self.seen) >= MOST_EVENTS

    def stop(self) -> None:
        pass

    def events(self) -> Iterator[Event]:
        for node in self.seen:
            if operator := _OPERATOR.search(node.timeline_label):
                start, end = node.all_start_nanos, node.all_start_nanos + node.all_end_rel_nanos
                yield Event(
                    operator[1], levels.FRAMEWORK, start, end, str(node.thread_id), {"node": node.node_name}
                )
