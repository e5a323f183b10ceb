"""The nested spans of one trial, as JSON values for `Outcome.spans`.

    recorder = Recorder(job.settings.trace)
    with recorder.span("load"):
        ...  # may attach a profiler: see `onnx_profiler` and `torch_profiler`
    with recorder.span("preprocess", MODEL, sample=3):
        ...
    with recorder.call("predict", batch=8):
        ...  # the profiler's events become its children
    return Outcome(..., spans=recorder.finish())

With tracing off, `span` and `call` return one shared empty context, and `finish` returns nothing.
"""

import bisect
import contextlib
import heapq
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

from npbench.spans import levels

#: A trial's bounds. Spans count by name, so that many of one kind do not crowd out another.
MOST_OF_A_NAME = 10_000
MOST_EVENTS = 20_000
MOST_PROFILED_CALLS = 1_000

#: `name`, `level`, `start` and `end` (nanoseconds since the epoch), `thread`, `attributes`, and `parent`: its
#: place in the same list, always an earlier one. The first is the trial's, whose `cut` names the bounds that it met.
Span = dict[str, Any]

_NOTHING = contextlib.nullcontext()


class Event(NamedTuple):
    """What a profiler saw."""

    name: str
    level: str
    start: int
    end: int
    thread: str
    attributes: dict[str, Any]


class Profiler(Protocol):
    def watch(self) -> AbstractContextManager[object]:
        """Surrounds one call."""

    def full(self) -> bool:
        """Whether it is known to hold `MOST_EVENTS` already."""

    def stop(self) -> None:
        """No more calls will be watched."""

    def events(self) -> Iterator[Event]:
        """Asked once, after `stop`."""


class Recorder:
    """Spans may open on any thread, but only one `call` at a time."""

    def __init__(self, level: str = "") -> None:
        self.profiler: Profiler | None = None
        self.cut: set[str] = set()  # Each completes "a trial keeps only ...".
        self._levels = levels.included(level)
        self._spans: list[Span] = []
        self._counts: Counter[str] = Counter()
        self._calls: list[int] = []  # those that the profiler watched
        self._lock = threading.Lock()
        self._open: defaultdict[str, list[int]] = defaultdict(list)  # by thread
        self._stopped = False
        if self._levels:
            self._begin("trial", levels.APPLICATION, {})

    def wants(self, level: str) -> bool:
        return level in self._levels

    def span(
        self, name: str, level: str = levels.APPLICATION, **attributes: Any
    ) -> AbstractContextManager[None]:
        """A child of this thread's innermost open span, or else of that of the thread that made the recorder."""
        return self._span(name, level, attributes) if level in self._levels else _NOTHING

    def call(self, name: str, **attributes: Any) -> AbstractContextManager[None]:
        """A span around a call of the model or kernel, which the profiler watches."""
        if self.profiler is None or self._stopped or not self._levels:
            return self.span(name, levels.MODEL, **attributes)
        return self._watched(self.profiler, name, attributes)

    @contextlib.contextmanager
    def opaque(self, name: str) -> Iterator[None]:
        """A span within which tracing is off, so that a rehearsal does not use up the bounds."""
        with self.span(name):
            wanted, self._levels = self._levels, ()
            try:
                yield
            finally:
                self._levels = wanted

    def finish(self) -> list[Span]:
        if not self._levels:
            return []
        now = time.time_ns()
        for span in self._spans:
            span["end"] = span["end"] or now
        if self.profiler is not None:
            if not self._stopped:
                self.profiler.stop()
            self._adopt(self.profiler.events())
        self._spans[0]["cut"] = sorted(self.cut)
        return self._spans

    def _begin(self, name: str, level: str, attributes: dict[str, Any]) -> Span:
        thread = str(threading.get_native_id())
        with self._lock:
            outer = (self._open[thread] or self._open[self._spans[0]["thread"]]) if self._spans else [None]
            span: Span = {"name": name, "level": level, "thread": thread, "attributes": attributes}
            span |= {"parent": outer[-1], "end": 0}
            self._open[thread].append(len(self._spans))
            self._spans.append(span)
        span["start"] = time.time_ns()
        return span

    @contextlib.contextmanager
    def _span(
        self, name: str, level: str, attributes: dict[str, Any], watched: bool = False
    ) -> Iterator[None]:
        self._counts[name] += 1
        if self._counts[name] > MOST_OF_A_NAME:
            self.cut.add(f'the first {MOST_OF_A_NAME:,} "{name}" spans')
            yield
            return
        span = self._begin(name, level, attributes)
        try:
            yield
        finally:
            span["end"] = time.time_ns()
            place = self._open[span["thread"]].pop()
            if watched:
                self._calls.append(place)

    @contextlib.contextmanager
    def _watched(self, profiler: Profiler, name: str, attributes: dict[str, Any]) -> Iterator[None]:
        if profiler.full() or len(self._calls) == MOST_PROFILED_CALLS:
            self.cut.add(f"the profile of the first {len(self._calls):,} calls")
            self._stopped = True
            profiler.stop()
        with _NOTHING if self._stopped else profiler.watch():
            with self._span(name, levels.MODEL, attributes, watched=not self._stopped):
                yield

    def _adopt(self, events: Iterator[Event]) -> None:
        """Nest a profiler's events by their times, under the calls in which they fell."""
        starts = [self._spans[place]["start"] for place in self._calls]

        def call_of(event: Event) -> int | None:
            before = bisect.bisect(starts, _middle(event))
            return self._calls[before - 1] if before and self._holds(self._calls[before - 1], event) else None

        wanted = (event for event in events if event.level in self._levels and call_of(event) is not None)
        earliest = heapq.nsmallest(MOST_EVENTS + 1, wanted, key=lambda event: (event.start, -event.end))
        if len(earliest) > MOST_EVENTS:
            self.cut.add(f"the first {MOST_EVENTS:,} events of the profiler")
        nests: defaultdict[tuple[int, str], list[int]] = defaultdict(list)
        for event in earliest[:MOST_EVENTS]:
            call = call_of(event)
            assert call is not None
            nest = nests[call, event.thread]
            while nest and not self._holds(nest[-1], event):
                nest.pop()
            parent = nest[-1] if nest else call
            # Profilers round their times, by which a child may seem to outlast its parent.
            outer = self._spans[parent]
            within = {"start": max(event.start, outer["start"]), "end": min(event.end, outer["end"])}
            nest.append(len(self._spans))
            self._spans.append(event._asdict() | within | {"parent": parent})

    def _holds(self, place: int, event: Event) -> bool:
        return self._spans[place]["start"] <= _middle(event) < self._spans[place]["end"]


def _middle(event: Event) -> int:
    return (event.start + event.end) // 2
