"""One sample is one call through `timeit`; a protocol says how many a trial takes."""

import symtable
import time
import timeit
from collections.abc import Callable
from typing import Any

from npbench.records import Protocol

# More samples from one process add storage but no evidence.
MAX_SAMPLES = 10_000


class Call:
    """A setup string, run outside the clock, and a statement, run inside it. `names` shows what they bound."""

    def __init__(
        self,
        setup: str,
        statement: str,
        context: dict[str, Any],
        clock: Callable[[], int] = time.perf_counter_ns,
        fresh: Callable[[], dict[str, Any]] = dict,
    ) -> None:
        """`fresh` is called before each call, and gives the names that it needs anew."""
        self.context, self.fresh = context, fresh
        self.names = dict(context)
        symbols = symtable.symtable(f"{setup}\n{statement}", "<timed strings>", "exec").get_symbols()
        self.bound = [symbol.get_name() for symbol in symbols if symbol.is_local()]
        # timeit puts both strings in one function, where these would be locals and lost to validation.
        shared = f"global {', '.join(self.bound)}\n" if self.bound else ""
        self.timer = timeit.Timer(statement, shared + setup, clock, self.names)

    def sample(self) -> int:
        """Nanoseconds for one call on fresh inputs."""
        self.forget()
        self.names |= self.fresh()
        return int(self.timer.timeit(1))

    def forget(self) -> None:
        """Free the last call's result and copies, outside the clock."""
        for name in self.bound:
            self.names.pop(name, None)
            if name in self.context:
                self.names[name] = self.context[name]


def collect(
    sample: Callable[[], int], protocol: Protocol, clock: Callable[[], float] = time.monotonic
) -> list[int]:
    """The samples of one trial."""
    samples: list[int] = []
    start = clock()
    while True:
        samples.append(sample())
        elapsed = clock() - start
        if protocol.max_seconds is not None and elapsed >= protocol.max_seconds:
            return samples
        if len(samples) >= protocol.min_samples and (
            elapsed >= protocol.min_seconds or len(samples) >= MAX_SAMPLES
        ):
            return samples
