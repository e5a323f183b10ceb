"""What a user may ask of a run, checked before anything starts."""

import math
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from npbench import machine
from npbench.errors import UsageError, suggestion
from npbench.records import Limits, Protocol

PROTOCOLS = {
    "smoke": Protocol(trials=1, min_samples=3),
    "default": Protocol(trials=3, min_samples=5, min_seconds=0.2, max_seconds=10.0),
    "rigorous": Protocol(trials=10, min_samples=10, min_seconds=1.0),
}
# Enough calls for p99.9, if they are quick.
LATENCY = Protocol(trials=1, min_samples=10_000, max_seconds=30.0)
ORIGINS = ("written", "derived", "all")
TIMEOUT_S = 200.0
MAX_CASES = 10_000


@dataclass(frozen=True)
class Request:
    """Which cells to run. Empty selections mean all."""

    suites: tuple[str, ...] = ()
    script: str | None = None
    benchmarks: tuple[str, ...] = ()
    frameworks: tuple[str, ...] = ()
    preset: str | None = None
    overrides: dict[str, list[Any]] = field(default_factory=dict)
    variants: tuple[str, ...] = ()
    origin: str | None = None
    threads: tuple[int, ...] = ()
    # The descriptor keys that `script` has no place for.
    tolerance: dict[str, float] = field(default_factory=dict)
    # LoadGen's settings. With them, `benchmarks` names models and `frameworks` backends.
    inference: dict[str, Any] | None = None
    # How each of `files` is stored: its `name`, the `file` that defines it, and its `arguments` in words.
    known_as: tuple[dict[str, Any], ...] = ()

    @property
    def files(self) -> list[str]:
        """The script or the manifests that it names by their paths."""
        return [self.script] if self.script else (self.inference or {}).get("model_path", [])

    def __post_init__(self) -> None:
        for name, value in self.tolerance.items():
            positive(name, value)
            if self.script is None:
                raise UsageError(f"--{name} is for your own function; a benchmark sets it in its descriptor")
        if self.origin is not None:
            _one_of("origin", self.origin, ORIGINS)
        for count in self.threads:
            positive("threads", count, whole=True)
        if math.prod(map(len, self.overrides.values())) > MAX_CASES:
            raise UsageError(f"--set multiplies into more than {MAX_CASES:,} cases; give fewer values")


def protocol(name: str, repeat: int | None, trials: int | None, latency: bool = False) -> Protocol:
    chosen = PROTOCOLS[_one_of("protocol", name, PROTOCOLS)]
    if latency:
        if trials not in (None, 1):
            raise UsageError("--latency takes one trial; -r sets its number of calls")
        chosen = LATENCY
    if repeat is not None:
        chosen = Protocol(1, int(positive("repeat", repeat, whole=True)))
    if trials is None:
        return chosen
    positive("trials", trials, whole=True)
    return Protocol(trials, chosen.min_samples, chosen.min_seconds, chosen.max_seconds)


def limits(
    timeout: float = TIMEOUT_S, compile_timeout: float | None = None, max_memory: float | None = None
) -> Limits:
    """Seconds per call, seconds to load and compile, and GiB."""
    positive("timeout", timeout)
    load = max(60.0, 3 * timeout) if compile_timeout is None else positive("compile timeout", compile_timeout)
    return Limits(timeout, load, None if max_memory is None else int(positive("memory", max_memory) * 2**30))


def cores(chosen: tuple[int, ...]) -> tuple[int, ...]:
    """The cores to pin to."""
    if chosen and not hasattr(os, "sched_getaffinity"):
        raise UsageError("--pin: this system cannot pin processes")
    if chosen and not set(chosen) <= (allowed := os.sched_getaffinity(0)):
        raise UsageError(
            f"--pin: the cores that this process may use are {', '.join(map(str, sorted(allowed)))}"
        )
    return tuple(dict.fromkeys(chosen))


def one_per_core(pinned: tuple[int, ...]) -> tuple[int, ...]:
    """The thread limits that pinning implies, if any."""
    return (len(pinned),) if pinned else ()


def default_threads() -> int:
    """Every usable core, unless the user has set the usual variable; then that holds for every framework."""
    cores = machine.usable_cores()
    return min(machine.thread_wish() or cores, cores)


def _one_of(what: str, name: str, known: Iterable[str]) -> str:
    if name not in known:
        raise UsageError(
            f'unknown {what} "{name}"{suggestion(name, known, "choose from " + ", ".join(known))}'
        )
    return name


def positive(what: str, value: float, whole: bool = False) -> float:
    if not isinstance(value, int if whole else int | float) or not 0 < value < math.inf:
        raise UsageError(f"{what} must be a positive {'whole ' * whole}number, not {value!r}")
    return value
