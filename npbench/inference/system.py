"""The system under test: what LoadGen calls. Nothing may escape a callback, and every query must be completed."""

import json
import math
import time
from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from mlperf_loadgen import QuerySampleResponse, QuerySamplesComplete

from npbench.inference.pipeline import Pipeline
from npbench.profiling.levels import MODEL


@dataclass(frozen=True)
class Monitor:
    """What a worker lends: a folder, ways to say that it is alive, and a gauge of its memory."""

    scratch: Path
    working: Callable[[], None]  # a batch begins
    waiting: Callable[[], None]  # anything else does
    take_peak: Callable[[], int]  # the most bytes that were resident since it was last asked


class System:
    """Answers queries on LoadGen's own thread. Queries that fall due meanwhile arrive together, and make batches.

    A query that has waited `patience_s` shows a backlog that will never clear, and all others are then dropped.
    """

    def __init__(
        self, pipeline: Pipeline, monitor: Monitor, keep: bool, patience_s: float = math.inf
    ) -> None:
        self.pipeline, self.monitor, self.keep = pipeline, monitor, keep
        self.patience_ns = patience_s * 1e9
        traced = pipeline.samples.recorder.wants(MODEL)
        self.answer = pipeline.traced_answer if traced else pipeline.answer
        self.answers: dict[int, Any] = {}  # by sample, if they are kept
        # Arrays, because they add nothing for the collector to count.
        self.starts, self.ends, self.collections = array("q"), array("q"), array("q")
        self.answered = self.dropped = 0
        self.error: BaseException | None = None
        self.resident = self.growth = 0

    def load(self, indices: list[int]) -> None:
        self._attempt(self.pipeline.samples.load, indices)

    def unload(self, indices: list[int]) -> None:
        self._attempt(self.pipeline.samples.unload, indices)

    def issue(self, ids: list[int], indices: list[int]) -> None:
        size, first = self.pipeline.batch_size, 0
        arrived = start = time.perf_counter_ns()
        try:
            while first < len(ids) and self.error is None and not self.dropped:
                if start - arrived > self.patience_ns:
                    break
                self.monitor.working()
                batch = indices[first : first + size]
                answers = self.answer(batch)
                if self.keep:
                    buffers = list(map(self._keep, batch, answers))  # LoadGen gets only their addresses.
                    responses = [
                        QuerySampleResponse(id, buffer.ctypes.data, buffer.nbytes)
                        for id, buffer in zip(ids[first : first + size], buffers, strict=True)
                    ]
                else:
                    responses = [QuerySampleResponse(id, 0, 0) for id in ids[first : first + size]]
                end = time.perf_counter_ns()
                QuerySamplesComplete(responses)
                first += len(batch)
                self.starts.append(start)
                self.ends.append(end)
                if not self.resident:  # By now it includes the queries that LoadGen generated in advance.
                    self.monitor.take_peak()
                    self.resident = self.monitor.take_peak()
                start = time.perf_counter_ns()
        except BaseException as error:
            self.error = error
        self.answered += first
        if first < len(ids):
            self.dropped += len(ids) - first
            QuerySamplesComplete([QuerySampleResponse(id, 0, 0) for id in ids[first:]])
        self.monitor.waiting()

    def flush(self) -> None:
        self.growth = max(self.growth, self.monitor.take_peak() - self.resident)

    def note_collection(self, phase: str, info: dict[str, int]) -> None:
        self.collections.append(time.perf_counter_ns())
        self.collections.append(info["generation"])

    def _attempt(self, hook: Callable[[Sequence[int]], None], indices: list[int]) -> None:
        self.monitor.waiting()
        try:
            if self.error is None:
                hook(indices)
        except BaseException as error:
            self.error = error

    def _keep(self, index: int, answer: Any) -> np.ndarray:
        """The bytes for LoadGen's log: numbers as float32, and anything else as JSON."""
        value = self.answers[index] = self.pipeline.decode(index, answer)
        try:
            return np.ascontiguousarray(_numbers(value), np.float32)
        except TypeError:
            return np.frombuffer(json.dumps(value, default=lambda item: item.tolist()).encode(), np.uint8)


def _numbers(value: Any) -> np.ndarray:
    try:
        found = np.asarray(value)
    except ValueError:  # Its parts differ in shape.
        found = np.concatenate([_numbers(part) for part in value])
    if found.dtype.kind not in "biuf":
        raise TypeError
    return found.ravel()
