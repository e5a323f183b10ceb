"""Frozen, JSON-safe values that pass between the layers and between processes."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Literal, Self, TypeVar

Status = Literal["ok", "unchecked", "invalid", "error", "crashed", "timeout", "unsupported", "unavailable"]
Origin = Literal["written", "derived"]
Kernel = Callable[..., Any]  # a reference or a port, ready to be called
_Row = TypeVar("_Row", bound=Mapping[str, Any])

TIMED = ("ok", "unchecked")
FAILED = ("invalid", "error", "crashed", "timeout")

END_TO_END = "end-to-end"
RANKED_MODES = ("plain", END_TO_END)  # Each has speedups and totals of its own.

NATIVE = "native"  # the `dtype` of a case whose inputs are left as its initialiser made them
FLOAT32 = "float32"

EXTERNAL = "external"  # the origin and the preset of a cell that `import` took from another program's file
BASELINE = "numpy"
SCRIPT_SUITE = "script"  # the suite of a user's own file or manifest
# Variants that hand the work to a library routine: shown, but left out of totals. The second is NPBench's.
LIBRARY_VARIANTS = ("lib", "lib-implementation")
# The derived variant that is the reference, unedited, under a framework's own decorator.
DECORATOR = "decorator"
UNRANKED = "unranked_s"  # the key of an invalid cell's time among its settings
GATE = "gate"  # the only key in the stored plan of a gate's side
PAIRED = "paired"  # the key, among a cell's settings, of what came of taking turns with another cell
# A paragraph of a derived file's header that starts with one of these is shown with the file's cell.
PARTLY_PORTED, RANDOM_NUMBERS, LEFT_OUT, WIDER = "Partly ported", "Random numbers", "Left out", "Wider inside"
COMPILES_AGAIN = "Compiles again"
REMARKS = PARTLY_PORTED, RANDOM_NUMBERS, LEFT_OUT, WIDER, COMPILES_AGAIN
ENERGY, NO_ENERGY = "energy_j", "no_energy"  # among a trial's metrics: joules per call, or why there are none
ROOFLINE = "roofline"  # among a trial's metrics: its case's counts and least time, or why there are none
# The headings of a float32 cell's remarks: it is seen to widen; nobody can see whether it does; it has no error.
ON_PRECISION = USES_FLOAT64, OWN_PRECISION, NO_ERROR = "Uses float64", "Own precision", "No error figure"
DROP_IN = "drop_in"  # the function of a port's file that takes and returns NumPy arrays


def framework_of(name: str) -> str:
    """The framework behind a cell's `framework`: a model's backend has MLHarness's name for PyTorch."""
    return name.removeprefix("py") if name in ("pytorch", "pytorch_gpu") else name


def is_sound(status: str, origin: str) -> bool:
    """Whether a cell's time may be judged. Checking the answers of an external one is its own program's business."""
    return status == "ok" or (status, origin) == ("unchecked", EXTERNAL)


def has_failed(cell: Mapping[str, Any]) -> bool:
    """That a bare decorator gives a wrong answer is a finding, and nobody's fault."""
    return cell["status"] in FAILED and (cell["variant"], cell["origin"]) != (DECORATOR, "derived")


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

    @property
    def folder(self) -> str:
        return self.kernels

    @property
    def definition(self) -> str:
        """The file of the reference."""
        name = f"{self.info['module_name']}_numpy.py"
        return self.script or os.path.join(self.kernels, self.info["relative_path"], name)

    @property
    def labels(self) -> dict[str, str]:
        return {name: self.info.get(name) or "" for name in ("short_name", "kind", "domain", "dwarf")}


@dataclass(frozen=True)
class ModelSpec:
    """A model's checked manifest and the place of its files."""

    name: str
    suite: str
    definition: str  # the file of the manifest
    manifest: dict[str, Any]  # a `Manifest`, as JSON values
    files: tuple[str, ...]  # its local weights and all else that it reads, from its folder
    prepared: tuple[str, ...]  # the backends whose graphs are got ready before any trial
    references: tuple[str, ...]  # those of them whose outputs the others' must match
    apart: tuple[str, ...]  # the backends with an environment of their own, whose packages its hooks may need

    @property
    def folder(self) -> str:
        return os.path.dirname(self.definition)

    @property
    def labels(self) -> dict[str, str]:
        return {"short_name": self.name, "kind": "model", "domain": "", "dwarf": ""}


Subject = BenchmarkSpec | ModelSpec  # what a run measures


@dataclass(frozen=True)
class FrameworkSpec:
    """A checked framework descriptor, or a model's backend, and the folder of its suite."""

    name: str
    suite: str
    root: str
    info: dict[str, Any]
    longer_postfixes: tuple[str, ...] = ()  # of other frameworks: their files look like variants of this one

    @property
    def is_backend(self) -> bool:
        return "backend" in self.info and self.info["class"].endswith(":Backend")

    @property
    def descriptor(self) -> str:
        """Its file. Most backends have none."""
        if self.is_backend:
            return os.path.join(self.root, "model_info", "backends", f"{self.info['backend']}.json")
        return os.path.join(self.root, "framework_info", f"{self.name}.json")


@dataclass(frozen=True)
class Variant:
    """One implementation of a benchmark for a framework."""

    name: str
    origin: Origin
    path: str | None = None
    # Of a file that has no path yet, such as a derived port's. The worker that loads it puts it in its cache.
    text: str | None = field(default=None, repr=False)

    @property
    def is_decorator(self) -> bool:
        return (self.name, self.origin) == (DECORATOR, "derived")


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
    suite: str  # the root, or the folder in it that holds the suite or the user's file
    others: tuple[str, ...] = ()  # the roots of the project's other copies
    shared: tuple[str, ...] = ()  # folders in those that both sides may use


@dataclass(frozen=True)
class RunSettings:
    """How a run measures: what all of its jobs share."""

    limits: Limits
    home: str  # the folder that the user started in
    protocol: Protocol = Protocol(1, 1)
    validate: bool = True
    latency: bool = False
    end_to_end: bool = False  # Call ports on NumPy arrays, with conversions inside the clock.
    energy: bool = False
    cold: bool = False  # Neither read nor fill the cache.
    cores: tuple[int, ...] = ()  # to pin timing workers to
    trace: str = ""  # the level, if spans are wanted
    compilers: int = 1  # how many of a case's ports compile at once, before any is timed
    save_strict: bool = False
    load_strict: bool = False
    python: str | None = None  # for every framework's workers; the reference stays with ours
    checkout: Checkout | None = None  # in a gate

    def but(self, **changes: Any) -> Self:
        return replace(self, **changes)


@dataclass(frozen=True)
class FuzzCase:
    """Inputs of other shapes and values than a case's own."""

    sizes: dict[str, int]  # of the benchmark's parameters, or of the axes that its arrays are cut to
    seed: int  # of the values
    # Once the reference has taken it: the name of its example, and the shapes of its arrays in words.
    example: str = ""
    shapes: str = ""


@dataclass(frozen=True)
class Fuzz:
    """The `cases` to make or to run; without any, `count` of them are drawn from `seed`."""

    count: int = 0
    seed: int = 0
    cases: tuple[FuzzCase, ...] = ()
    log: str = ""  # the file that names the case which a port has reached, in case its process dies


@dataclass(frozen=True)
class Job:
    """All that one worker needs to know."""

    kind: Literal[
        "probe",
        "inspect",
        "reference",
        "rounding",
        "audit",
        "discover",
        "variants",
        "derive",
        "trial",
        "answers",
        "draw",
        "fuzz",
        "count",
        "roofs",
        "graph",
    ]
    settings: RunSettings
    threads: int
    subjects: tuple[Subject, ...] = ()  # one, but any number in a probe
    parameters: dict[str, Any] = field(default_factory=dict)
    dtype: str = NATIVE
    folder: str = ""  # where the reference job leaves inputs and expected outputs for the others
    framework: FrameworkSpec | None = None
    variant: Variant | None = None
    ports: tuple[tuple[FrameworkSpec, str], ...] = ()  # to derive, each with its variant's name
    timed: bool = False
    paired: bool = False  # It takes turns with another worker, and their parent says when.
    unseen: bool = True  # Also check ports on inputs that they have not seen.
    example: str = ""  # the one whose rounding is measured
    fuzz: Fuzz = Fuzz()  # for "draw" and "fuzz"
    base: "Job | None" = None  # that of a gate's other side, for "answers"

    @property
    def limits(self) -> Limits:
        return self.settings.limits

    @property
    def benchmarks(self) -> list[BenchmarkSpec]:
        return [subject for subject in self.subjects if isinstance(subject, BenchmarkSpec)]

    @property
    def models(self) -> list[ModelSpec]:
        return [subject for subject in self.subjects if isinstance(subject, ModelSpec)]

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
    # Of the port's answer and of NumPy's, from the reference's in float64. Only a float32 case has them.
    relative_error: float | None = None
    numpy_relative_error: float | None = None
    spans: list[dict[str, Any]] = field(default_factory=list)
    # The cores' worth of work by other programs that the idle cores could not take.
    crowding: float | None = None
    output: str = ""
    phase: str = ""  # what the worker was doing last; not stored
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
    dtype: str = NATIVE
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
    notes: tuple[str, ...] = ()  # for the user, and not stored
    finished: float | None = None  # if it was not stored at once


@dataclass(frozen=True)
class Findings(Generic[_Row]):
    """What a command found. The Python API returns it as a frame, and the command line prints it."""

    rows: list[_Row]
    columns: Sequence[str]  # those that users get
    attrs: dict[str, Any] = field(default_factory=dict)  # such as `notes`, `problems` and `failed`

    def records(self) -> list[dict[str, Any]]:
        return [{name: row[name] for name in self.columns} for row in self.rows]
