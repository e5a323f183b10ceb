"""A request for benchmarks, and finding its cases and frameworks."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Self

from npbench.arguments import absolute, given, one_of, positive, texts
from npbench.errors import UsageError, suggestion
from npbench.machine import default_threads
from npbench.measure import user_file
from npbench.measure.launch import Launcher
from npbench.measure.options import DTYPES, ORIGINS, KernelOptions
from npbench.measure.work import Case, Request, Work
from npbench.records import BASELINE, NATIVE, BenchmarkSpec, Job, Outcome, RunSettings
from npbench.suites.benchmark import Benchmark
from npbench.suites.catalog import Catalog

MAX_CASES = 10_000


@dataclass(frozen=True, kw_only=True)
class KernelRequest(Request):
    script: str | None = None
    benchmarks: tuple[str, ...] = ()  # none means all, unless there is a script
    preset: str | None = None
    overrides: dict[str, list[Any]] = field(default_factory=dict)
    variants: tuple[str, ...] = ()
    origin: str | None = None
    dtype: str = NATIVE
    # The descriptor keys that `script` has no place for.
    tolerance: dict[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, options: KernelOptions) -> Self:
        return cls(
            suites=tuple(map(absolute, texts(options.suites))),
            frameworks=texts(options.frameworks),
            threads=options.thread_limits(),
            script=absolute(options.file) if options.file else None,
            benchmarks=texts(options.benchmarks),
            preset=options.preset,
            overrides=options.sweeps(),
            variants=texts(options.variants),
            origin=options.origin,
            dtype=dtype_name(options.dtype),
            tolerance=given(rtol=options.rtol, atol=options.atol),
        )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, value in self.tolerance.items():
            positive(name, value)
            if self.script is None:
                raise UsageError(f"--{name} is for your own function; a benchmark sets it in its descriptor")
        if self.origin is not None:
            one_of("origin", self.origin, ORIGINS)
        one_of("dtype", self.dtype, DTYPES)
        if math.prod(map(len, self.overrides.values())) > MAX_CASES:
            raise UsageError(f"--set multiplies into more than {MAX_CASES:,} cases; give fewer values")

    @property
    def files(self) -> list[str]:
        return [self.script] if self.script else []

    def stored(self) -> dict[str, Any]:
        # Without a native dtype, a request equals that of an earlier version, whose run can then be resumed.
        left_out = {"known_as", *["dtype"] * (self.dtype == NATIVE)}
        return {name: value for name, value in vars(self).items() if name not in left_out}

    def select(self, settings: RunSettings, launcher: Launcher, presets: tuple[str, ...] = ("S",)) -> Work:
        """Unless the request names a preset, each benchmark runs at the first of `presets` that it has."""
        catalog = Catalog(self.suites)
        frameworks = catalog.frameworks(self.frameworks) if self.frameworks else catalog.default_frameworks()
        if not frameworks.specs:
            raise UsageError(frameworks.problems[0] if frameworks.problems else "no framework is selected")
        specs, problems = self._benchmarks(catalog, settings, launcher)
        cases: list[Case] = []
        for spec in specs:
            try:
                cases += self._cases(spec, presets, catalog)
            except UsageError as error:
                problems.append(str(error))
        if not cases:
            raise UsageError(problems[0] if problems else "no benchmark is selected")
        asked = [spec for spec in frameworks.specs if spec.name == BASELINE]
        others = {spec.name: spec for spec in frameworks.specs if spec.name != BASELINE}
        postfixes = [spec.info["postfix"] for spec in frameworks.specs], catalog.postfixes.values()
        notes = user_file.notes_on_ports(specs[0], *postfixes) if self.script else ()
        return Work(
            settings,
            cases,
            [asked[-1] if asked else catalog.framework(BASELINE), *others.values()],
            self.suites,
            names_frameworks=bool(self.frameworks),
            names_threads=bool(self.threads),
            origin=self.origin,
            variants=self.variants,
            baseline_asked_for=bool(asked),
            problems=problems + frameworks.problems,
            notes=[*catalog.notes, *notes],
        )

    def _benchmarks(
        self, catalog: Catalog, settings: RunSettings, launcher: Launcher
    ) -> tuple[list[BenchmarkSpec], list[str]]:
        """Those that it names, and a line for each broken descriptor."""

        def inspect(spec: BenchmarkSpec) -> Outcome:
            return launcher.run(Job("inspect", settings, default_threads(), (spec,)))

        specs, problems = [], []
        if self.script is not None:
            name = self.known_as[0]["name"] if self.known_as else None
            specs.append(user_file.as_benchmark(self.script, name, self.tolerance, self.overrides, inspect))
        if self.script is None or self.benchmarks:
            selection = catalog.benchmarks(self.benchmarks)
            specs += selection.specs
            problems += selection.problems
        known = {name for spec in specs for values in spec.info["parameters"].values() for name in values}
        for name in self.overrides:
            if specs and name not in known:
                hint = suggestion(name, known, f"the parameters are {', '.join(sorted(known)) or 'none'}")
                raise UsageError(f'--set: unknown parameter "{name}"{hint}')
        return specs, problems

    def _cases(self, spec: BenchmarkSpec, presets: tuple[str, ...], catalog: Catalog) -> Iterator[Case]:
        bench, offered = Benchmark.from_spec(spec), spec.info["parameters"]
        preset = next(name for name in (*presets, *offered) if name in offered)
        if self.preset is not None and not spec.script:
            preset = self.preset
        base, digest = bench.preset(preset), bench.digest()
        names = {str(suite.kernels): suite.name for suite in catalog.suites}
        extenders = {folder: names[folder] for folder in spec.extensions}
        arguments = self.known_as[0]["arguments"] if spec.script and self.known_as else {}
        swept = {name: values for name, values in self.overrides.items() if name in base}
        seen, limits = set(), dict.fromkeys(self.threads or [default_threads()])
        for values in itertools.product(*swept.values()):
            parameters = base | {
                name: _like(base[name], name, value) for name, value in zip(swept, values, strict=True)
            }
            if (overrides := described_overrides(parameters, base)) not in seen:
                seen.add(overrides)
                for threads in limits:
                    yield Case(
                        spec, digest, preset, overrides, parameters, threads, extenders, arguments, self.dtype
                    )


def dtype_name(dtype: Any) -> str:
    """From Python it may also be `np.float32` or its dtype."""
    return NATIVE if dtype is None else str(getattr(dtype, "__name__", dtype))


def described_overrides(parameters: dict[str, Any], preset: dict[str, Any]) -> str:
    return ", ".join(f"{name}={parameters[name]}" for name in preset if parameters[name] != preset[name])


def _like(default: Any, name: str, value: Any) -> Any:
    """`value` in the type of the preset's, so that `N=1e6` is a size and `alpha=2` a float."""
    if type(default) not in (int, float):
        return value
    if type(value) not in (int, float) or not math.isfinite(value):
        raise UsageError(f"--set: {name} is a number, not {value!r}")
    return type(default)(value) if type(default)(value) == value else value
