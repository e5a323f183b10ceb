"""The energy of one call, from the machine's counters as Zeus reads them.

A counter moves every 1 to 100 ms, so it cannot be read around one call. It is read around a second of calls, and
then around as many preparations of a call without the call. The difference is what the calls took.
"""

import contextlib
import time
from collections.abc import Callable
from typing import Any, NoReturn

from npbench.errors import Unavailable, one_line
from npbench.measure.worker.checked_calls import CheckedCalls
from npbench.records import ENERGY, NO_ENERGY

Counters = dict[str, Callable[[], float]]  # Each gives the millijoules so far.

_WINDOW_S = 1.0
# If the calls fill less of the window than this, the difference is mostly the noise of their preparation.
_LEAST_SHARE = 0.1


class _Prepared(Exception):
    """Raised in place of starting the clock."""


def per_call(calls: CheckedCalls) -> dict[str, Any] | None:
    """A trial's metrics: joules and their parts, or why there are none."""
    job = calls.port.job
    if not job.settings.energy:
        return None
    calls.port.channel.begin("opening the energy counters", job.limits.load_s)
    try:
        parts = _measure(calls, _counters(calls.port.framework.info["arch"] == "gpu"))
    except Unavailable as cause:
        return {NO_ENERGY: str(cause)}
    return {ENERGY: sum(parts.values()), "energy_parts_j": parts}


def _measure(calls: CheckedCalls, counters: Counters) -> dict[str, float]:
    def stop() -> NoReturn:
        raise _Prepared

    def read() -> dict[str, float]:
        try:
            return {name: counter() for name, counter in counters.items()}
        except Exception as error:  # The port is not at fault.
            raise Unavailable(f"a counter could not be read: {one_line(error)}") from None

    # The first reading starts a process for each RAPL counter, whose start-up must not be counted.
    read()
    time.sleep(_WINDOW_S)
    preparation = calls.port.call(calls.example.inputs, stop)
    before, start, count, inside_ns = read(), time.monotonic(), 0, 0
    while (elapsed := time.monotonic() - start) < _WINDOW_S:
        inside_ns += calls.sample("running a call for its energy")
        count += 1
    between = read()
    if inside_ns / 1e9 < _LEAST_SHARE * elapsed:
        raise Unavailable("the call is too short beside the copying of its inputs; use a larger size")
    calls.call.forget()
    for _ in range(count):
        calls.port.channel.begin("copying the inputs", calls.port.job.limits.load_s)
        with contextlib.suppress(_Prepared):
            preparation.sample()
    after = read()
    parts = {name: (2 * between[name] - before[name] - after[name]) / 1e3 / count for name in counters}
    if sum(parts.values()) <= 0 or not all(before[name] <= between[name] <= after[name] for name in counters):
        raise Unavailable("the counters stood still or ran backwards")
    return parts


def _counters(on_gpu: bool) -> Counters:
    """The processors' and their memory's; for a framework on a GPU, the GPUs' and whichever of those can be read."""
    try:
        from zeus.device import get_cpus, get_gpus
        from zeus.exception import ZeusBaseError
    except ImportError:
        raise Unavailable("Zeus is not installed; install npbench with its extra `energy`") from None
    found: Counters = {}
    try:
        # A laptop's zone `psys` covers the packages again.
        cpus = [
            cpu for cpu in get_cpus().cpus if not hasattr(cpu, "rapl_file") or cpu.rapl_file.name != "psys"
        ]
        readers = [cpu.get_total_energy_consumption for cpu in cpus]
        found["cpu"] = lambda: sum(one.cpu_mj + (one.dram_mj or 0) for one in (read() for read in readers))
    except (ZeusBaseError, OSError) as error:
        if not on_gpu:
            raise Unavailable(f"no RAPL counter can be read here ({one_line(error)})") from None
    if on_gpu:
        try:
            gpus = get_gpus().gpus
        except (ZeusBaseError, ValueError) as error:
            raise Unavailable(f"no GPU's counter can be read here ({one_line(error)})") from None
        found["gpu"] = lambda: sum(gpu.get_total_energy_consumption() for gpu in gpus)
    return found
