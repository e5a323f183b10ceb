"""The named protocols, and the limits that follow from a timeout."""

import dataclasses

from npbench.arguments import one_of, positive
from npbench.errors import UsageError
from npbench.records import Limits, Protocol

PROTOCOLS = {
    "smoke": Protocol(trials=1, min_samples=3),
    "default": Protocol(trials=3, min_samples=5, min_seconds=0.2, max_seconds=10.0),
    "rigorous": Protocol(trials=10, min_samples=10, min_seconds=1.0),
}
# Enough calls for p99.9, if they are quick.
LATENCY = Protocol(trials=1, min_samples=10_000, max_seconds=30.0)
TIMEOUT_S = 200.0


def protocol(name: str, repeat: int | None, trials: int | None, latency: bool = False) -> Protocol:
    chosen = PROTOCOLS[one_of("protocol", name, PROTOCOLS)]
    if latency:
        if trials not in (None, 1):
            raise UsageError("--latency takes one trial; -r sets its number of calls")
        chosen = LATENCY
    if repeat is not None:
        chosen = Protocol(1, int(positive("repeat", repeat, whole=True)))
    if trials is None:
        return chosen
    return dataclasses.replace(chosen, trials=int(positive("trials", trials, whole=True)))


def limits(
    timeout: float = TIMEOUT_S, compile_timeout: float | None = None, max_memory: float | None = None
) -> Limits:
    """Seconds per call, seconds to load and compile, and GiB."""
    positive("timeout", timeout)
    load = max(60.0, 3 * timeout) if compile_timeout is None else positive("compile timeout", compile_timeout)
    return Limits(timeout, load, None if max_memory is None else int(positive("memory", max_memory) * 2**30))
