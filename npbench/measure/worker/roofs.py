"""Measuring how fast this machine can compute and move data, with NumPy alone."""

import contextlib
import functools
import os
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from npbench import machine
from npbench.measure.worker.channel import Channel
from npbench.records import Job, Outcome

Probe = tuple[Callable[[], Any], int]  # a call, and the operations or bytes of one

SECONDS = 0.1  # for each probe
_WINDOW_S = 0.01
_FEWEST_CALLS = 4
_CALL_BYTES = 2**24  # So that Python's own time does not count.
_KIB, _MIB = 2**10, 2**20


class Level(NamedTuple):
    name: str
    bytes: int  # of all such caches that the threads can use


class Rate(NamedTuple):
    together: float  # the most that all threads did at the same time
    apart: float  # the sum of each thread's best call, which other programs hardly lower


def measure_roofs(job: Job, channel: Channel) -> Outcome:
    """The roofs for a quiet machine and for a busy one. Only the parent can tell which this is."""
    from threadpoolctl import threadpool_limits  # Late: a framework's own environment may lack it.

    channel.begin("measuring the machine's limits", job.limits.load_s)
    allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else range(os.cpu_count() or 1)
    cpus = machine.spread(sorted(allowed))[: min(job.threads, machine.usable_cores())]
    with threadpool_limits(1):
        # Under a container's quota there are CPUs to spare, and the system knows best which of them are idle.
        rates = functools.partial(_rates, cpus if len(cpus) == len(allowed) else [None] * len(cpus))
        peaks = {name: rates(functools.partial(_products, name)) for name in ("float64", "float32")}
        found, held = [], 0
        for name, size in [*caches(cpus), Level("memory", 0)]:
            beyond = min(max(4 * held, 64 * _MIB), 2048 * _MIB, machine.memory_bytes() // 4)
            probed = min(size // 2, 8 * held or 16 * _KIB * len(cpus)) or beyond
            found.append((name, size, rates(functools.partial(_streams, probed // len(cpus)))))
            held += size

    def roofs(estimate: str) -> dict[str, Any]:
        def best(each: Sequence[Rate], estimate: str = estimate) -> float:
            return float(f"{max(getattr(rate, estimate) for rate in each):.4g}")

        levels: list[dict[str, Any]] = []
        read = total = 0.0  # No level is slower than the next, whatever NumPy makes of it.
        for name, size, each in reversed(found):
            # A pass over a cache is so short that the threads spend much of their time waiting for Python's lock.
            how = "apart" if size else estimate
            read, total = max(read, best(each[:2], how)), max(total, best(each, how))
            levels.insert(0, {"name": name, "bytes": size, "read": read, "total": total})
        return {"peak": {name: best(each) for name, each in peaks.items()}, "levels": levels}

    return Outcome("ok", details={"quiet": roofs("together"), "busy": roofs("apart")})


def caches(cpus: Sequence[int], system: Path = Path("/sys/devices/system/cpu")) -> list[Level]:
    """From the fastest. Where the system does not tell, large ones are assumed, which can only raise the roofs."""
    found: dict[str, dict[str, int]] = {}
    for folder in (one for cpu in cpus for one in (system / f"cpu{cpu}" / "cache").glob("index*")):
        with contextlib.suppress(OSError, ValueError):
            kind, level, size, sharers = (
                (folder / name).read_text(encoding="ascii").strip()
                for name in ("type", "level", "size", "shared_cpu_list")
            )
            if kind != "Instruction" and (kib := int(size.removesuffix("K"))):
                found.setdefault(f"L{level}", {})[sharers] = kib * _KIB
    return [Level(name, sum(found[name].values())) for name in sorted(found)] or [
        Level("L1", 128 * _KIB * len(cpus)),
        Level("L2", 2 * _MIB * len(cpus)),
        Level("L3", max(64, 4 * len(cpus)) * _MIB),
    ]


def _products(dtype: str) -> list[Probe]:
    squares = (np.ones((3, length, length), dtype) for length in (256, 512))
    return [(functools.partial(np.matmul, a, b, out=c), 2 * len(a) ** 3) for a, b, c in squares]


def _streams(size: int) -> list[Probe]:
    """Two that only read; one that reads and writes each byte; one that only writes."""
    spare = np.ones(size // 8 + 8)
    array = spare[-spare.ctypes.data % 64 // 8 :][: max(size // 8192, 1) * 1024]  # aligned to cache lines
    passes = max(_CALL_BYTES // array.nbytes, 1)

    def repeated(part: np.ndarray) -> np.ndarray:
        return as_strided(part, (passes, *part.shape), (0, *part.strides))

    halves, rows = map(repeated, np.split(array, 2)), repeated(array.reshape(-1, 1024))
    return [
        (functools.partial(np.vecdot, *halves), passes * array.nbytes),
        (functools.partial(np.matmul, rows, np.ones(1024)), passes * array.nbytes),
        (functools.partial(np.negative, array, out=array), 2 * array.nbytes),
        (functools.partial(array.view(np.uint8).fill, 1), array.nbytes),
    ]


def _rates(cpus: Sequence[int | None], make: Callable[[], list[Probe]]) -> list[Rate]:
    """Each thread stays on one CPU, and makes arrays of its own so that they lie in the memory next to it."""
    from concurrent.futures import ThreadPoolExecutor  # Late: every worker imports this file.

    barrier = threading.Barrier(len(cpus))

    def work(cpu: int | None) -> list[tuple[list[float], int]]:
        try:
            if cpu is not None and hasattr(os, "sched_setaffinity"):
                os.sched_setaffinity(0, [cpu])
            found = []
            for call, amount in make():
                call()
                barrier.wait()
                times = [time.perf_counter()]
                while len(times) <= _FEWEST_CALLS or times[-1] < times[0] + SECONDS:
                    call()
                    times.append(time.perf_counter())
                found.append((times, amount))
            return found
        except BaseException:
            barrier.abort()
            raise

    with ThreadPoolExecutor(len(cpus)) as pool:
        return [rate(each) for each in zip(*pool.map(work, cpus), strict=True)]


def rate(threads: Sequence[tuple[Sequence[float], int]]) -> Rate:
    """From the times between each thread's calls, and what one call does."""
    starts = np.linspace(min(times[0] for times, _ in threads), max(times[-1] for times, _ in threads), 200)

    def done(until: np.ndarray) -> Any:
        return sum(np.interp(until, times, amount * np.arange(len(times))) for times, amount in threads)

    together = np.max(done(starts + _WINDOW_S) - done(starts)) / _WINDOW_S
    return Rate(float(together), sum(amount / max(np.diff(times).min(), 1e-7) for times, amount in threads))
