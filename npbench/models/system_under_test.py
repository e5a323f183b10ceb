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

from npbench.models.pipeline import Pipeline
from npbench.models.sampling import LoggedAnswers
from npbench.spans.levels import MODEL


@dataclass(frozen=True)
class Monitor:
    """What a worker lends: a folder, ways to say that it is alive, and a gauge of its memory."""

    scratch: Path
    working: Callable[[], None]  # a batch begins
    waiting: Callable[[], None]  # anything else does
    take_peak: Callable[[], int]  # the most bytes that were resident since it was last asked


@dataclass(frozen=True)
class Patience:
    """A query that has waited `seconds` shows a backlog that will never clear, and all others are then dropped."""

    seconds: float = math.inf
    lone_rate: float = (
        0.0  # the queries per second, if LoadGen hands them over one by one however late they are
    )

    def waited_ns(self, answered: int, elapsed_ns: int) -> float:
        """How long such a query has waited at least. Arrivals are random, so this allows six standard deviations."""
        return elapsed_ns - 1e9 * (answered + 6 * math.sqrt(answered) + 20) / self.lone_rate


class System:
    """Answers queries on LoadGen's own thread. Queries that fall due meanwhile arrive together, and make batches.

    LoadGen numbers the samples from 0; `chosen` has the dataset's index for each of its numbers.
    """

    def __init__(
        self,
        pipeline: Pipeline,
        monitor: Monitor,
        chosen: Sequence[int],
        keep: bool,
        logged: LoggedAnswers,
        patience: Patience,
    ) -> None:
        self.pipeline, self.monitor, self.chosen = pipeline, monitor, chosen
        self.keep, self.logged, self.patience = keep, logged, patience
        self.patience_ns = patience.seconds * 1e9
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
        if self.patience.lone_rate and self.starts:
            arrived -= max(0, int(self.patience.waited_ns(self.answered, start - self.starts[0])))
        try:
            while first < len(ids) and self.error is None and not self.dropped:
                if start - arrived > self.patience_ns:
                    break
                self.monitor.working()
                batch = [self.chosen[number] for number in indices[first : first + size]]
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
                if self.logged.next < self.answered + first:
                    self.logged.take(self.answered + first - len(batch), batch, answers)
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

    def accuracy_log(self) -> str:
        """The logged answers of a timed test, in the form of LoadGen's own log."""
        lines = []
        for place, index, answer in self.logged.entries:
            self.monitor.waiting()
            data = _encoded(self.pipeline.decode(index, answer)).tobytes().hex().upper()
            lines.append("\n" + json.dumps({"seq_id": place, "qsl_idx": index, "data": data}))
        return f"[{','.join(lines)}\n]\n"

    def _attempt(self, hook: Callable[[Sequence[int]], None], indices: list[int]) -> None:
        self.monitor.waiting()
        try:
            if self.error is None:
                hook([self.chosen[number] for number in indices])
        except BaseException as error:
            self.error = error

    def _keep(self, index: int, answer: Any) -> np.ndarray:
        value = self.answers[index] = self.pipeline.decode(index, answer)
        return _encoded(value)


def _encoded(value: Any) -> np.ndarray:
    """The bytes for LoadGen's log: numbers as float32, and anything else as JSON."""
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
