"""The options of the commands that measure. Each group adds its own to the run's settings."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from npbench.arguments import Names, PathLike, Progress, positive, several
from npbench.errors import UsageError
from npbench.measure import protocols
from npbench.options import NAMES, DatabaseOption, NameOptions, SuiteOption, option, values
from npbench.records import FLOAT32, NATIVE, RunSettings
from npbench.spans import levels

ORIGINS = ("written", "derived", "all")
DTYPES = (NATIVE, FLOAT32)
_SECONDS: dict[str, Any] = {"type": float, "metavar": "SECONDS"}
_COUNT: dict[str, Any] = {"type": int, "metavar": "N"}


def _names(texts: list[str]) -> list[str]:
    return [name for text in texts for name in text.split(",")]


def _assignments(texts: list[str]) -> dict[str, list[Any]]:
    found: dict[str, list[Any]] = {}
    for text in texts:
        name, _, listed = text.partition("=")
        if not name.strip() or not listed.strip():
            raise UsageError(f'--set: "{text}" should be like N=1000 or N=1000,2000')
        found.setdefault(name.strip(), []).extend(values(listed))
    return found


def parameters_option(help: str) -> Any:
    return option(None, "--set", help, _assignments, **NAMES | {"metavar": "NAME=VALUE"})


def tolerance_option(flag: str, kind: str) -> Any:
    return option(None, flag, f"the {kind} tolerance for your own function", type=float, metavar="X")


def dtype_option(default: str) -> Any:
    return option(None, "--dtype", f"convert the floating-point inputs (default: {default})", choices=DTYPES)


def fuzz_option(default: int) -> Any:
    help = f"also check N cases of other shapes and values (default: {default})"
    return option(default, "--fuzz", help, **_COUNT)


def seed_option() -> Any:
    return option(0, "--seed", "which cases --fuzz draws (default: 0)", **_COUNT)


def usable_pins(cores: tuple[int, ...]) -> tuple[int, ...]:
    if cores and not hasattr(os, "sched_getaffinity"):
        raise UsageError("--pin: this system cannot pin processes")
    if cores and not set(cores) <= (allowed := os.sched_getaffinity(0)):
        raise UsageError(
            f"--pin: the cores that this process may use are {', '.join(map(str, sorted(allowed)))}"
        )
    return tuple(dict.fromkeys(cores))


@dataclass(frozen=True, kw_only=True)
class WorkerOptions(SuiteOption):
    """For whatever starts workers."""

    timeout: float = option(
        protocols.TIMEOUT_S, "-t --timeout", "limit of each call (default: 200)", **_SECONDS
    )
    compile_timeout: float | None = option(
        None, "--compile-timeout", "limit of loading and compiling (default: 3 × -t, ≥ 60)", **_SECONDS
    )
    progress: Progress | None = None

    def run_settings(self) -> RunSettings:
        return RunSettings(protocols.limits(self.timeout, self.compile_timeout), os.getcwd())

    def thread_limits(self) -> tuple[int, ...]:
        """None leaves the choice to the machine that measures."""
        return ()


@dataclass(frozen=True, kw_only=True)
class TimingOptions(WorkerOptions):
    """For whatever times benchmarks or models."""

    threads: int | Iterable[int] | None = option(
        None, "--threads", "thread limits (default: every usable core)", values, metavar="N[,N]"
    )
    pin: int | Iterable[int] | None = option(
        None, "--pin", "keep timing workers on these cores", values, metavar="CORE[,CORE]"
    )
    trials: int | None = option(None, "--trials", "fresh processes per cell", **_COUNT)

    def __post_init__(self) -> None:
        for name in ("threads", "pin"):  # An iterator could be read only once.
            object.__setattr__(self, name, several(getattr(self, name)))

    def run_settings(self) -> RunSettings:
        return super().run_settings().but(cores=usable_pins(several(self.pin)))

    def thread_limits(self) -> tuple[int, ...]:
        pinned = len(set(several(self.pin)))
        return several(self.threads) or (pinned,) * bool(pinned)


@dataclass(frozen=True, kw_only=True)
class SessionOptions(WorkerOptions, DatabaseOption):
    """For whatever stores a run."""

    label: str | None = option(None, "--label", "a name to find this run by", metavar="TEXT")
    machine: str | None = option(
        None, "--machine", "a name in place of the hardware's fingerprint", metavar="NAME"
    )
    resume: bool = option(False, "--resume", "finish the last run, or the last with these flags")
    scheduler: PathLike | None = option(
        None, "--scheduler", "a Dask scheduler's address or scheduler file", metavar="ADDRESS"
    )
    client: Any = None
    each_machine: bool = option(
        False, "--each-machine", "run everything once on each kind of machine in the cluster"
    )
    trace_level: str = option(
        levels.OFF,
        "--trace_level --trace-level",
        f"record nested spans down to one of {', '.join(levels.NAMES)}; traced timings are never ranked",
        metavar="LEVEL",
    )
    trace_to: PathLike | None = option(
        None,
        "--trace_to --trace-to",
        "a Chrome trace file or a collector's HTTP endpoint (default: npbench-trace.json)",
        metavar="FILE|URL",
    )
    trace_protocol: str | None = option(
        None,
        "--trace_protocol --trace-protocol",
        "otlp or zipkin (default: zipkin for port 9411 or the path /api/v2/spans, else otlp)",
        metavar="NAME",
    )

    def run_settings(self) -> RunSettings:
        return super().run_settings().but(trace=levels.named(self.trace_level))


@dataclass(frozen=True, kw_only=True)
class KernelOptions(WorkerOptions, NameOptions):
    """Which benchmarks, and which of their ports."""

    file: PathLike | None = option(
        None, "", "your own function (default: kernel)", nargs="?", metavar="FILE.py[:FUNCTION]"
    )
    preset: str | None = option(None, "-p --preset", "tiny, S, M, L or paper (default: S; for check, tiny)")
    parameters: Mapping[str, Any] | None = parameters_option("change a parameter; N=10,20 sweeps")
    dtype: Literal["native", "float32"] | None = dtype_option("native, as they are made")
    variants: Names | None = option(None, "--variant", "names or globs", _names, **NAMES)
    origin: Literal["written", "derived", "all"] | None = option(
        None, "--origin", "(default: written where they exist, else derived)", choices=ORIGINS
    )
    rtol: float | None = tolerance_option("--rtol", "relative")
    atol: float | None = tolerance_option("--atol", "absolute")
    end_to_end: bool = option(False, "--end-to-end", "call ports on NumPy arrays, with the conversions")

    def run_settings(self) -> RunSettings:
        return super().run_settings().but(end_to_end=self.end_to_end)

    def sweeps(self) -> dict[str, list[Any]]:
        """The values of each parameter that replace the preset's."""
        # NumPy's scalars become the Python numbers that JSON can hold.
        return {
            name: [value.item() if hasattr(value, "item") else value for value in several(listed)] or [None]
            for name, listed in (self.parameters or {}).items()
        }


@dataclass(frozen=True, kw_only=True)
class SamplingOptions(TimingOptions, KernelOptions):
    """For whatever times benchmarks."""

    protocol: Literal["smoke", "default", "rigorous"] = option(
        "default", "--protocol", "how much to sample", choices=tuple(protocols.PROTOCOLS)
    )
    repeat: int | None = option(
        None, "-r --repeat", "exactly N samples; a run then takes one trial", **_COUNT
    )


@dataclass(frozen=True, kw_only=True)
class RunOptions(SessionOptions, SamplingOptions):
    latency: bool = option(False, "--latency", "take 10,000 calls with the collector on, for tails")
    energy: bool = option(False, "--energy", "also read the energy per call from the machine's counters")
    cold: bool = option(False, "--cold", "neither read nor fill the cache")
    jobs: int = option(1, "-j --jobs", "compile N ports at once, before timing them", **_COUNT)
    max_memory: float | None = option(
        None, "--max-memory", "kill a worker that uses more", type=float, metavar="GIB"
    )
    validate: bool = option(True, "--no-validate", "time without checking; cells are `unchecked`")

    def run_settings(self) -> RunSettings:
        if self.cold and self.jobs != 1:
            raise UsageError("--jobs compiles into the cache, which --cold does not read; choose one")
        shared = super().run_settings()
        if self.end_to_end and (self.latency or shared.trace):
            other = "--latency" if self.latency else "--trace_level"
            raise UsageError(f"--end-to-end and {other} are two modes, and a run has one; choose one")
        if self.energy and (self.latency or shared.trace):
            raise UsageError("--energy would count the cost of --latency or --trace_level too; choose one")
        return shared.but(
            limits=protocols.limits(self.timeout, self.compile_timeout, self.max_memory),
            protocol=protocols.protocol(self.protocol, self.repeat, self.trials, self.latency),
            validate=self.validate,
            latency=self.latency,
            energy=self.energy,
            cold=self.cold,
            compilers=int(positive("jobs", self.jobs, whole=True)),
        )


@dataclass(frozen=True, kw_only=True)
class CheckOptions(KernelOptions):
    jobs: int | None = option(None, "-j --jobs", "workers at once (default: one per core)", **_COUNT)
    fuzz: int = fuzz_option(0)
    seed: int = seed_option()
    case: str | None = option(
        None, "--case", "one case of --fuzz, as a failure names it", metavar="SIZES@SEED"
    )
