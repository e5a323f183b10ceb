"""Two workers that take turns: the pipes through which their parent paces them, and a worker's part in it."""

import contextlib
import ctypes
import math
import os
import random
import statistics
import struct
from collections.abc import Callable
from pathlib import Path

from npbench.measure.worker import memory
from npbench.measure.worker.channel import Channel

ANY_CORE = -1
_MESSAGE = struct.Struct("qq")


class Pipe:
    """Pairs of numbers, one way. Each process holds both ends, so that neither waits for the other to open it."""

    def __init__(self, path: Path) -> None:
        with contextlib.suppress(FileExistsError):
            os.mkfifo(path)
        self._descriptor = os.open(path, os.O_RDWR)

    def fileno(self) -> int:
        return self._descriptor

    def send(self, number: int, core: int) -> None:
        os.write(self._descriptor, _MESSAGE.pack(number, core))

    def receive(self) -> tuple[int, int]:
        return _MESSAGE.unpack(os.read(self._descriptor, _MESSAGE.size))

    def close(self) -> None:
        os.close(self._descriptor)


def pipes(channel: Channel) -> tuple[Pipe, Pipe]:
    """An order is a number of calls and the core to start on. Its answer is their median and the core they ended on.

    The first answer only says that the worker is ready, and an order of no calls is the last.
    """
    return Pipe(channel.scratch / "orders"), Pipe(channel.scratch / "answers")


def collect(sample: Callable[[], int], forget: Callable[[], None], channel: Channel) -> list[int]:
    """The samples of a paired trial. `forget` frees the arrays of the last call."""
    (orders, answers), samples, nanoseconds = pipes(channel), list[int](), 0
    shuffler, padding = random.Random(), list[object]()  # Not the module's own, which calls may seed.
    current_core = getattr(ctypes.CDLL(None), "sched_getcpu", lambda: ANY_CORE)
    while True:
        channel.begin("waiting for its next timed call", math.inf)
        answers.send(nanoseconds, current_core())
        calls, core = orders.receive()
        if not calls:
            return samples
        _move_to(core)
        forget()
        padding.clear()
        padding += memory.padding(shuffler)
        samples += [sample() for _ in range(calls)]
        nanoseconds = int(statistics.median(samples[-calls:]))


def _move_to(core: int) -> None:
    """Cores differ in speed from moment to moment. The thread may leave again, should another program take this one."""
    if core != ANY_CORE and core in (allowed := os.sched_getaffinity(0)):
        os.sched_setaffinity(0, {core})
        os.sched_setaffinity(0, allowed)
