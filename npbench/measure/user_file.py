"""A user's own `FILE.py[:FUNCTION]` as a benchmark."""

import dataclasses
import itertools
import os
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from npbench.errors import UsageError, suggestion
from npbench.records import SCRIPT_SUITE, BenchmarkSpec, Outcome
from npbench.suites.benchmark import Benchmark

SCRIPT_PRESET = "default"
_CHECKOUT_S = 2  # Files that were checked out or copied together differ in age by less.


def split_script(script: str) -> tuple[str, str]:
    """The file of `FILE.py[:FUNCTION]`, and the function if it names one."""
    file, colon, function = script.rpartition(":")
    return (file, function) if colon and not script.endswith((".py", ".yml", ".yaml")) else (script, "")


def script_name(script: str) -> str:
    file, function = split_script(script)
    return Path(os.path.realpath(file)).stem + f".{function}" * bool(function)


def as_benchmark(
    script: str,
    name: str | None,
    tolerance: Mapping[str, float],
    given: Container[str],
    inspect: Callable[[BenchmarkSpec], Outcome],
) -> BenchmarkSpec:
    """`given` are the parameters that the user has set. A worker has to `inspect` the file, since that runs it."""
    file, function = split_script(script)
    path = Path(file).expanduser().resolve()
    if path.suffix != ".py":
        raise UsageError(f"{file}: is not a .py file; to run a benchmark by name, use -b {path.name}")
    if not path.is_file():
        raise UsageError(
            f"{file}: no such file{suggestion(path.name, [p.name for p in path.parent.glob('*.py')])}"
        )
    name = name or script_name(script)
    info: dict[str, Any] = {
        "name": name,
        "short_name": name,
        "relative_path": "",
        "module_name": path.stem,
        "func_name": function.rpartition(".")[2] or "kernel",
        **({"owner": function.rpartition(".")[0]} if "." in function else {}),
        "init": {"func_name": "initialize"},
        "array_args": [],
        "output_args": [],
        **tolerance,
    }
    spec = BenchmarkSpec(name, SCRIPT_SUITE, str(path.parent), info, script=str(path))
    outcome = inspect(spec)
    if outcome.status != "ok":
        raise UsageError(outcome.reason if path.name in outcome.reason else f"{file}: {outcome.reason}")
    found = dict(outcome.details)
    parameters = found.pop("parameters")
    for needed in found.pop("required"):
        if needed not in given:
            raise UsageError(
                f'{file}: initialize has no default for "{needed}"; give it one, or --set {needed}=…'
            )
        parameters[needed] = None
    return dataclasses.replace(spec, info=info | found | {"parameters": {SCRIPT_PRESET: parameters}})


def notes_on_ports(spec: BenchmarkSpec, asked: Iterable[str], known: Iterable[str]) -> Iterator[str]:
    """About the files beside a user's own. `asked` are the postfixes of the run's frameworks, and `known` all."""
    bench = Benchmark.from_spec(spec)
    own, function, endings = bench.reference_path, spec.info["func_name"], sorted(set(known))
    wanted, ports = (tuple(f"{own.stem}_{postfix}_" for postfix in some) for some in (asked, endings))
    for path in itertools.filterfalse(bench.is_of_another_function, bench.neighbours):
        name, has_kernel = f"{path.stem}_", bench.defines_kernel(path)
        if has_kernel and not name.startswith(ports):
            yield f"{path.name} is left out, because a port's name goes on with one of {', '.join(endings)}"
        elif name.startswith(wanted) and not has_kernel:
            yield f'{path.name} is left out, because it has no function "{function}"'
        elif name.startswith(wanted) and path.stat().st_mtime < own.stat().st_mtime - _CHECKOUT_S:
            yield f"{path.name} is older than {own.name}, and may lack its latest changes"
