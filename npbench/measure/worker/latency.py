"""Sampling as a service would be called: with the garbage collector on, and watching what it does."""

import gc
import statistics
import time
import tracemalloc
from array import array
from collections.abc import Callable
from typing import Any

from npbench.measure import timing
from npbench.records import Protocol
from npbench.results.stats import tails

_TRACED_CALLS = 5


class Observer:
    """A clock for `timeit`, which reads it once before and once after each call."""

    def __init__(self) -> None:
        self.inside = False
        # Arrays, because they add nothing for the collector to count.
        self.starts, self.cpu, self.collections, self.allocated = (array("q") for _ in range(4))

    def __call__(self) -> int:
        if self.inside:
            now = time.perf_counter_ns()
            self.cpu[-1] = time.process_time_ns() - self.cpu[-1]
            gc.disable()  # A collection that the harness set off would be one that no call had to pay for.
            if tracemalloc.is_tracing():
                self.allocated.append(tracemalloc.get_traced_memory()[1])
            self.inside = False
            return now
        self.inside = True
        tracemalloc.clear_traces()
        self.cpu.append(time.process_time_ns())
        gc.enable()
        self.starts.append(time.perf_counter_ns())
        return self.starts[-1]

    def collect(self, sample: Callable[[], int], protocol: Protocol) -> tuple[list[int], dict[str, Any]]:
        """The samples and their summary."""
        del self.starts[:], self.cpu[:]
        gc.disable()
        gc.collect()  # What loading and validating left would count towards the first pause.
        gc.callbacks.append(self._note)
        samples = timing.collect(sample, protocol)
        gc.callbacks.remove(self._note)
        events = self.collections
        pauses = list(zip(events[0::4], events[2::4], events[1::4], strict=True))
        summary = tails.summarise(self.starts, samples, pauses) | {"cpu_s": statistics.fmean(self.cpu) / 1e9}

        tracemalloc.start()  # It slows every allocation, so these calls are not samples.
        for _ in range(min(_TRACED_CALLS, len(samples))):
            sample()
        tracemalloc.stop()
        return samples, summary | {"allocated_bytes": statistics.median_low(self.allocated)}

    def _note(self, phase: str, info: dict[str, int]) -> None:
        self.collections.append(time.perf_counter_ns())
        self.collections.append(info["generation"])
