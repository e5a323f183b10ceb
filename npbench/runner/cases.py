"""The rows of a run: each benchmark at each set of parameters and thread limit."""

import dataclasses
import itertools
import math
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from npbench.catalog.benchmark import Benchmark
from npbench.catalog.suites import Catalog
from npbench.errors import UsageError, suggestion
from npbench.records import BenchmarkSpec, Outcome
from npbench.runner.options import Request, default_threads

SCRIPT_SUITE = "script"
SCRIPT_PRESET = "default"


@dataclass(frozen=True)
class Case:
    benchmark: BenchmarkSpec
    digest: str
    preset: str
    overrides: str
    parameters: dict[str, Any]
    threads: int
    extenders: tuple[str, ...] = ()  # the names of the suites behind `benchmark.extensions`


def select_cases(
    request: Request, catalog: Catalog, inspect: Callable[[BenchmarkSpec], Outcome], presets: tuple[str, ...]
) -> tuple[list[Case], list[str]]:
    """The cases, and a line for each benchmark that cannot run. Unless asked, the first of `presets` it has."""
    specs, problems = [], []
    if request.script is not None:
        specs.append(_script(request, inspect))
    if request.script is None or request.benchmarks:
        selection = catalog.benchmarks(request.benchmarks)
        specs += selection.specs
        problems += selection.problems
    known = {name for spec in specs for values in spec.info["parameters"].values() for name in values}
    for name in request.overrides:
        if specs and name not in known:
            hint = suggestion(name, known, f"the parameters are {', '.join(sorted(known)) or 'none'}")
            raise UsageError(f'--set: unknown parameter "{name}"{hint}')
    cases: list[Case] = []
    for spec in specs:
        try:
            cases += _cases(spec, request, presets, catalog)
        except UsageError as error:
            problems.append(str(error))
    if not cases:
        raise UsageError(problems[0] if problems else "no benchmark is selected")
    return cases, problems


def _cases(
    spec: BenchmarkSpec, request: Request, presets: tuple[str, ...], catalog: Catalog
) -> Iterator[Case]:
    bench, offered = Benchmark.from_spec(spec), spec.info["parameters"]
    preset = next(name for name in (*presets, *offered) if name in offered)
    if request.preset is not None and not spec.script:
        preset = request.preset
    base, digest = bench.preset(preset), bench.digest()
    names = {str(suite.kernels): suite.name for suite in catalog.suites}
    extenders = tuple(names[folder] for folder in spec.extensions)
    swept = {name: values for name, values in request.overrides.items() if name in base}
    seen, limits = set(), dict.fromkeys(request.threads or [default_threads()])
    for values in itertools.product(*swept.values()):
        parameters = base | {
            name: _like(base[name], name, value) for name, value in zip(swept, values, strict=True)
        }
        overrides = ", ".join(f"{name}={value}" for name, value in parameters.items() if value != base[name])
        if overrides not in seen:
            seen.add(overrides)
            for threads in limits:
                yield Case(spec, digest, preset, overrides, parameters, threads, extenders)


def _like(default: Any, name: str, value: Any) -> Any:
    """`value` in the type of the preset's, so that `N=1e6` is a size and `alpha=2` a float."""
    if type(default) not in (int, float):
        return value
    if type(value) not in (int, float) or not math.isfinite(value):
        raise UsageError(f"--set: {name} is a number, not {value!r}")
    return type(default)(value) if type(default)(value) == value else value


def split_script(script: str) -> tuple[str, str]:
    """The file of `FILE.py[:FUNCTION]`, and the function if it names one."""
    file, colon, function = script.rpartition(":")
    return (file, function) if colon and not script.endswith((".py", ".yml", ".yaml")) else (script, "")


def script_name(script: str) -> str:
    file, function = split_script(script)
    return Path(os.path.realpath(file)).stem + f".{function}" * bool(function)


def _script(request: Request, inspect: Callable[[BenchmarkSpec], Outcome]) -> BenchmarkSpec:
    """The benchmark that `FILE.py[:FUNCTION]` stands for. A worker reads the file, since that runs it."""
    assert request.script is not None
    file, function = split_script(request.script)
    path = Path(file).expanduser().resolve()
    if path.suffix != ".py":
        raise UsageError(f"{file}: is not a .py file; to run a benchmark by name, use -b {path.name}")
    if not path.is_file():
        raise UsageError(
            f"{file}: no such file{suggestion(path.name, [p.name for p in path.parent.glob('*.py')])}"
        )
    name = request.known_as[0]["name"] if request.known_as else script_name(request.script)
    info: dict[str, Any] = {
        "name": name,
        "short_name": name,
        "relative_path": "",
        "module_name": path.stem,
        "func_name": function or "kernel",
        "init": {"func_name": "initialize"},
        "array_args": [],
        "output_args": [],
        **request.tolerance,
    }
    spec = BenchmarkSpec(name, SCRIPT_SUITE, str(path.parent), info, script=str(path))
    outcome = inspect(spec)
    if outcome.status != "ok":
        raise UsageError(outcome.reason if path.name in outcome.reason else f"{file}: {outcome.reason}")
    found = dict(outcome.details)
    parameters = found.pop("parameters")
    for needed in found.pop("required"):
        if needed not in request.overrides:
            raise UsageError(
                f'{file}: initialize has no default for "{needed}"; give it one, or --set {needed}=…'
            )
        parameters[needed] = None
    return dataclasses.replace(spec, info=info | found | {"parameters": {SCRIPT_PRESET: parameters}})
