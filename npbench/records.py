"""Frozen, JSON-safe values that pass between the layers and between processes."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

Status = Literal["ok", "unchecked", "invalid", "error", "crashed", "timeout", "unsupported", "unavailable"]
Origin = Literal["written", "derived"]

TIMED = ("ok", "unchecked")
FAILED = ("invalid", "error", "crashed", "timeout")

BASELINE = "numpy"
# Variants that hand the work to a library routine: shown, but left out of totals. The second is NPBench's.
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
    extensions: tuple[str, ...] = ()  # the kernel folders of suites that add ports to this one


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
class Limits:
    """When a worker is killed."""

    call_s: float
    load_s: float  # for importing, initialising and compiling
    memory_bytes: int | None = None  # besides the limit of what the machine has free


@dataclass(frozen=True)
class Checkout:
    """The copy of a project that one side of a gate imports from. Every path is absolute and free of links."""

    name: str  # as the user wrote the side
    root: str
    suite: str  # the root, or a folder in it
    others: tuple[str, ...] = ()  # the roots of the project's other copies
    shared: tuple[str, ...] = ()  # folders in those that both sides may use


@dataclass(frozen=True)
class Job:
    """All that one worker needs to know."""

    kind: Literal["probe", "inspect", "reference", "rounding", "audit", "discover", "trial", "answers"]
    limits: Limits
    threads: int
    benchmarks: tuple[BenchmarkSpec, ...] = ()  # several in a probe
    parameters: dict[str, Any] = field(default_factory=dict)
    folder: str = ""  # where the reference job leaves inputs and expected outputs for the others
    home: str = ""  # the folder that the user started in
    framework: FrameworkSpec | None = None
    variant: Variant | None = None
    protocol: Protocol = Protocol(1, 1)
    timed: bool = False
    validate: bool = True
    unseen: bool = True  # Also check ports on inputs that they have not seen.
    example: str = ""  # the one whose rounding is measured
    save_strict: bool = False
    load_strict: bool = False
    latency: bool = False
    cold: bool = False  # Neither read nor fill the cache.
    cores: tuple[int, ...] = ()  # to pin timing workers to
    python: str | None = None  # for every framework's workers; the reference stays with ours
    compilers: int = 1  # how many of a case's ports compile at once, before any is timed
    infer: bool = False  # Its benchmarks are models, and its framework is a backend.
    trace: str = ""  # the level, if spans are wanted
    checkout: Checkout | None = None  # in a gate
    base: "Job | None" = None  # that of a gate's other side, for "answers"

    @property
    def mode(self) -> str:
        return "traced" if self.trace else "infer" if self.infer else "latency" if self.latency else "plain"

    def but(self, **changes: Any) -> Self:
        return replace(self, **changes)


@dataclass(frozen=True)
class Outcome:
    """What one worker found out."""

    status: Status
    reason: str = ""
    samples_ns: list[int] = field(default_factory=list)
    load_s: float | None = None
    first_call_s: float | None = None
    cache: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    peak_memory: int | None = None
    latency: dict[str, Any] | None = None
    metrics: dict[str, Any] | None = None  # a model's throughput, accuracy and LoadGen's verdict
    spans: list[dict[str, Any]] = field(default_factory=list)
    # The cores' worth of work by other programs that the idle cores could not take.
    crowding: float | None = None
    output: str = ""
    details: dict[str, Any] = field(default_factory=dict)  # for the job's sender, and not stored


@dataclass(frozen=True)
class Cell:
    """What one number is about, within one run. A cell without a variant stands for a framework's failure."""

    id: str
    run: str
    benchmark: str
    suite: str
    digest: str
    short_name: str
    kind: str
    domain: str
    dwarf: str
    preset: str
    overrides: str  # the parameters that differ from the preset's, as `N=10, M=20`
    parameters: dict[str, Any]
    threads: int
    framework: str
    full_name: str
    version: str
    variant: str = ""
    origin: str = ""
    mode: str = "plain"
    source: str = ""  # a digest of the port's file
    lines: int | None = None
    lines_changed: int | None = None
    # The ports that its run found for this benchmark and framework, filtered out or not; see `Plan.entries`.
    offered: dict[str, Any] | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Trial:
    """What became of a cell in one round."""

    cell: Cell
    round: int
    outcome: Outcome
    sources: dict[str, str] = field(default_factory=dict)  # the texts behind the cell's `digest` and `source`
    host: str = ""  # in a cluster
