"""What a user asks to have measured, and the cases and frameworks that this turns out to mean."""

import abc
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from npbench import keys
from npbench.arguments import positive
from npbench.measure.launch import Launcher
from npbench.records import BASELINE, NATIVE, Cell, FrameworkSpec, RunSettings, Subject, Variant


@dataclass(frozen=True)
class Case:
    """A benchmark or a model at one set of parameters, one dtype and one thread limit."""

    subject: Subject
    digest: str
    preset: str  # or a model's scenario
    overrides: str
    parameters: dict[str, Any]
    threads: int
    # By folder, the names of the suites that add ports to the benchmark.
    extenders: dict[str, str] = field(default_factory=dict)
    # In words, what a function of the user's is called with.
    arguments: dict[str, str] = field(default_factory=dict)
    dtype: str = NATIVE

    @property
    def columns(self) -> dict[str, Any]:
        """What its cells have in common."""
        return {
            "suite": self.subject.suite,
            "benchmark": self.subject.name,
            "digest": self.digest,
            "preset": self.preset,
            "overrides": ", ".join(map("=".join, self.arguments.items())) or self.overrides,
            "parameters": self.parameters | self.arguments,
            "dtype": self.dtype,
            "threads": self.threads,
        }


@dataclass(frozen=True)
class Original:
    """The run that a replay repeats. Its cells are named by `keys.IN_RUN`."""

    seed: int
    cells: frozenset[str]
    families: frozenset[str]  # the same without their variants
    turns: Mapping[tuple[str, int], int]  # by cell and round, when each trial was made
    adds_baselines: bool  # also where the original borrowed its own from another run

    def has(self, case: Case, framework: str, variant: Variant) -> bool:
        port = {"framework": framework, "variant": variant.name, "origin": variant.origin}
        return keys.IN_RUN.text(case.columns | port) in self.cells

    def wants(self, cell: Cell) -> bool:
        if not cell.variant:  # It says why a framework fails as a whole.
            return (keys.IN_RUN - keys.VARIANT).text(vars(cell)) in self.families
        is_baseline = (cell.framework, cell.variant) == (BASELINE, "default")
        return keys.IN_RUN.text(vars(cell)) in self.cells or (self.adds_baselines and is_baseline)

    def turn(self, cell: Cell, round: int) -> float:
        return self.turns.get((keys.IN_RUN.text(vars(cell)), round), math.inf)


@dataclass(frozen=True)
class Work:
    """What a request names, before any framework has been asked which ports it has."""

    settings: RunSettings
    cases: list[Case]
    frameworks: list[FrameworkSpec]  # the baseline first, unless the cases are models
    suites: tuple[str, ...]
    names_frameworks: bool  # If not, those that this machine lacks are left out.
    names_threads: bool  # If not, each host of a cluster takes its own number.
    origin: str | None = None
    variants: tuple[str, ...] = ()
    tries_decorators: bool = True  # on a user's own function
    of_models: bool = False
    baseline_asked_for: bool = False
    reuses_baseline: bool = False  # A stored one will do, as in NPBench's scripts.
    other_files: frozenset[Path] = frozenset()  # that the run reads, wherever they lie
    original: Original | None = None  # in a replay
    problems: list[str] = field(default_factory=list)  # broken descriptors; the others run
    notes: list[str] = field(default_factory=list)

    @property
    def subjects(self) -> list[Subject]:
        return list({(case.subject.suite, case.subject.name): case.subject for case in self.cases}.values())


@dataclass(frozen=True, kw_only=True)
class Request(abc.ABC):
    """Which cells to measure. Its paths are absolute, so that a run can be resumed from another folder."""

    suites: tuple[str, ...] = ()
    frameworks: tuple[str, ...] = ()  # or a model's backends; none means all
    threads: tuple[int, ...] = ()
    # How each of `files` is stored: its `name`, the `file` that defines it, and its `arguments` in words.
    known_as: tuple[dict[str, Any], ...] = ()

    def __post_init__(self) -> None:
        for count in self.threads:
            positive("threads", count, whole=True)

    @property
    @abc.abstractmethod
    def files(self) -> list[str]:
        """The script or the manifests that it names by their paths."""

    @abc.abstractmethod
    def select(self, settings: RunSettings, launcher: Launcher) -> Work:
        """Resolve every name. Raises `UsageError` if nothing can run."""

    @abc.abstractmethod
    def stored(self) -> dict[str, Any]:
        """The `request` of the run's stored plan."""
