"""Frozen, JSON-safe values that pass between the layers and between processes."""

from dataclasses import dataclass, field
from typing import Any, Literal

Status = Literal["ok", "unchecked", "invalid", "error", "crashed", "timeout", "unsupported", "unavailable"]
Origin = Literal["written", "derived"]

TIMED = ("ok", "unchecked")
FAILED = ("invalid", "error", "crashed", "timeout")

BASELINE = "numpy"
# Variants that hand the work to a library routine: shown, but left out of totals. The second is NPBench's name.
LIBRARY_VARIANTS = ("lib", "lib-implementation")


@dataclass(frozen=True)
class BenchmarkSpec:
    """A checked benchmark descriptor and the place of its files."""

    name: str
    suite: str
    kernels: str  # the folder that `relative_path` starts from
    info: dict[str, Any]
    foreign: bool = False  # from a suite in NPBench's layout, whose ports return outputs less regularly
    script: str | None = None  # a user's file that holds both the reference and the initialiser


@dataclass(frozen=True)
class FrameworkSpec:
    """A checked framework descriptor and the folder of its suite."""

    name: str
    suite: str
    root: str
    info: dict[str, Any]
    longer_postfixes: tuple[str, ...] = ()  # of other frameworks: their files look like variants of this one


@dataclass(frozen=True)
class Variant:
    """One implementation of a benchmark for a framework."""

    name: str
    origin: Origin
    path: str | None = None


@dataclass(frozen=True)
class Protocol:
    """How many trials a cell gets, and when a trial has sampled enough."""

    trials: int
    min_samples: int
    min_seconds: float = 0.0
    max_seconds: float | None = None


@dataclass(frozen=True)
class Outcome:
    """What one worker found out."""

    status: Status
    reason: str = ""
    samples_ns: list[int] = field(default_factory=list)
    load_s: float | None = None
    first_call_s: float | None = None
    cache: str | None = None
    peak_memory: int | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    output: str = ""
    details: dict[str, Any] = field(default_factory=dict)  # what a job other than a trial returns
