"""Timing two cells against each other: a process of each stays alive, and they take turns call by call."""

import contextlib
import os
import random
import select
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace

import psutil

from npbench import keys
from npbench.measure.launch import Launcher, Started
from npbench.measure.timing import MAX_SAMPLES
from npbench.measure.worker import turns
from npbench.measure.worker.channel import Channel
from npbench.records import PAIRED, TIMED, Protocol, Trial
from npbench.results.stats import paired

Side = Callable[[Started], Trial]  # runs one paired trial

_TURN_NS = 1_000_000  # Shorter calls come several to a turn, since the first finds the CPU's caches cold.
_MOST_CALLS = 25  # in a turn
_PATIENCE = 10  # times the protocol's seconds, for a ratio that is not yet precise
_POLL_S = 0.05


def measure(
    launcher: Launcher, sides: Sequence[Side], protocol: Protocol, threshold: float
) -> tuple[list[Trial], float | None]:
    """A trial of each of two sides; and the second's time over the first's, if both were timed."""
    with launcher.turn(alone=True), contextlib.ExitStack() as pipes, ThreadPoolExecutor(2) as pool:
        try:
            workers = [_Worker(side, pool, pipes) for side in sides]
            for worker in workers:
                worker.answer()
            times = _alternate(workers, protocol, threshold)
            trials = [worker.finish() for worker in workers]
        except BaseException:
            launcher.stopped.set()  # Each thread then kills its worker, stopped or not.
            raise
    timed = all(trial.outcome.status in TIMED for trial in trials)
    return trials, paired.of_calls(times)[0] if timed else None


def noting(trial: Trial, other: Trial, ratios: Sequence[float]) -> Trial:
    """The trial with a record of its cell's time over the other's, in each pair of processes and in all."""
    found = paired.of_pairs(ratios)
    record = {
        "with": {name: getattr(other.cell, name) for name in keys.PARTNER},
        "ratios": list(ratios),
        **{"ratio": found.estimate, "ratio_low": found.low, "ratio_high": found.high},
    }
    return replace(trial, outcome=replace(trial.outcome, settings=trial.outcome.settings | {PAIRED: record}))


class _Worker:
    """A trial, which a thread watches as any other. Between its turns its processes are stopped."""

    def __init__(self, side: Side, pool: Executor, pipes: contextlib.ExitStack) -> None:
        self._pipes: tuple[turns.Pipe, ...] = ()
        self._family: list[psutil.Process] = []
        self._pid, self.turns = 0, 0
        pipes.callback(self._close)
        self._trial = pool.submit(side, self._started)

    def _started(self, pid: int, channel: Channel) -> None:
        self._pid, self._pipes = pid, turns.pipes(channel)

    def _close(self) -> None:
        for pipe in self._pipes:
            pipe.close()

    def answer(self) -> tuple[int, int] | None:
        """Wait for the end of its turn, or of its loading, and stop it. None if the trial has ended instead."""
        while not self._trial.done():
            if select.select(self._pipes[1:], [], [], _POLL_S)[0]:
                if self.turns < 2:  # By then it has started whatever helpers it uses.
                    self._family = _family(self._pid)
                self._signal(psutil.Process.suspend)
                return self._pipes[1].receive()
        self._trial.result()  # It raises what the thread did.
        return None

    def turn(self, calls: int, core: int) -> tuple[int, int] | None:
        self._order(calls, core)
        self.turns += 1
        return self.answer()

    def finish(self) -> Trial:
        if not self.turns:  # The other one failed first.
            self.turn(1, turns.ANY_CORE)
        self._order(0, turns.ANY_CORE)
        return self._trial.result()

    def _order(self, calls: int, core: int) -> None:
        if not self._trial.done():
            self._pipes[0].send(calls, core)
            self._signal(psutil.Process.resume)

    def _signal(self, send: Callable[[psutil.Process], None]) -> None:
        for process in self._family:
            with contextlib.suppress(psutil.Error):
                send(process)


def _family(pid: int) -> list[psutil.Process]:
    """A worker and its descendants, without those that left its group: nothing would end them after a `kill -9`."""
    found = []
    with contextlib.suppress(psutil.Error, ProcessLookupError):
        worker, group = psutil.Process(pid), os.getpgid(pid)
        for process in (worker, *worker.children(recursive=True)):
            with contextlib.suppress(ProcessLookupError):
                found += [process] * (os.getpgid(process.pid) == group)
    return found


def _alternate(workers: list[_Worker], protocol: Protocol, threshold: float) -> list[tuple[int, int]]:
    """The two sides' nanoseconds in each pair of turns. Nothing that decides when to stop favours a side."""
    times: list[tuple[int, int]] = []
    start, calls, made, core, shortest = time.monotonic(), 1, 0, turns.ANY_CORE, _TURN_NS
    for order in _orders():
        taken = {}
        for side in order:
            if (answer := workers[side].turn(calls, core)) is None:
                return times
            taken[side], core = max(answer[0], 1), answer[1]
        times.append((taken[0], taken[1]))
        made += calls
        if _is_enough(times, made, time.monotonic() - start, protocol, threshold):
            break
        if protocol.min_seconds:  # Any other asks for an exact number of calls.
            shortest = min(shortest, max(times[-1]))
            calls = min(_TURN_NS // shortest, _MOST_CALLS)
    return times


def _orders() -> Iterator[tuple[int, int]]:
    """Random, but each side goes first once in every two pairs."""
    while True:
        yield from random.sample([(0, 1), (1, 0)], 2)


def _is_enough(
    times: list[tuple[int, int]], calls: int, seconds: float, protocol: Protocol, threshold: float
) -> bool:
    if protocol.max_seconds is not None and seconds >= 2 * protocol.max_seconds:
        return True
    if calls < protocol.min_samples:
        return False
    if seconds >= _PATIENCE * protocol.min_seconds or calls >= MAX_SAMPLES:
        return True
    return seconds >= protocol.min_seconds and paired.is_precise(times, threshold)
