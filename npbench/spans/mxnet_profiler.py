"""Operators from MXNet's profiler."""

import contextlib
import json
import os
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from npbench.spans import levels
from npbench.spans.recorder import Event, Recorder

_ENGINE = ("WaitForVar", "DeleteVariable", "DeleteOperator")  # its own steps, which it lists as operators


def profile_mxnet(recorder: Recorder, mxnet: Any) -> list[tuple[str, int]]:
    """If the recorder wants operators, give each later `recorder.call` its own. Returns flags for the `CachedOp`."""
    if not recorder.wants(levels.FRAMEWORK):
        return []
    recorder.profiler = _Profiler(mxnet.profiler)
    return [("forward_bulk_size", 0)]  # Otherwise the engine runs several operators as one nameless event.


class _Profiler:
    """It shows nothing until it is stopped."""

    def __init__(self, profiler: Any) -> None:
        self.profiler, self.path = profiler, os.path.join(os.environ["NPBENCH_SCRATCH"], "mxnet.json")
        profiler.set_config(
            filename=self.path, profile_memory=False, profile_api=False, continuous_dump=False
        )

    @contextlib.contextmanager
    def watch(self) -> Iterator[None]:
        self.profiler.set_state("run")
        try:
            yield
        finally:
            self.profiler.set_state("stop")

    def full(self) -> bool:
        return False

    def stop(self) -> None:
        self.profiler.dump()

    def events(self) -> Iterator[Event]:
        with open(self.path, encoding="utf-8", errors="replace") as file:
            entries = json.load(file)["traceEvents"]
        begun: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
        for entry in (one for one in entries if one.get("cat") == "operator" and one["name"] not in _ENGINE):
            name, thread = key = entry["name"], str(entry["tid"])
            if entry["ph"] == "B":
                begun[key].append(entry["ts"] * 1000)
            elif entry["ph"] == "E" and begun[key]:
                yield Event(name, levels.FRAMEWORK, begun[key].pop(), entry["ts"] * 1000, thread, {})
