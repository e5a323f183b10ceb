"""Jobs about a benchmark itself: reading a user's file, running the reference, and auditing it."""

import contextlib
import inspect
from pathlib import Path
from typing import Any

import numpy as np

from npbench.catalog.benchmark import Benchmark
from npbench.errors import UsageError
from npbench.records import Job, Outcome
from npbench.validation import audit
from npbench.validation.arrays import Tolerance, identical
from npbench.validation.outputs import Expected, observe, why_incomparable
from npbench.worker import exchange, files
from npbench.worker.channel import Channel


def open_benchmark(job: Job) -> Benchmark:
    bench = Benchmark.from_spec(job.benchmarks[0])
    if bench.spec.script:
        np.random.seed(42)  # Its constants may be drawn as it is imported.
        with contextlib.chdir(job.home):  # It may read files by relative paths, as under `python mine.py`.
            bench.reference()
    return bench


def open_prepared(job: Job) -> tuple[Benchmark, dict[str, Any], Expected]:
    """The benchmark, its inputs and its expected outputs, as the reference job left them."""
    bench = open_benchmark(job)
    data = bench.inputs = exchange.load(Path(job.folder, "inputs"), writable=True)
    expected = exchange.load(Path(job.folder, "expected"))
    bench.info["array_args"] = _array_arguments(bench, data)
    bench.info["output_args"] = list(expected.updated)
    return bench, data, expected


def inspect_script(job: Job, channel: Channel) -> Outcome:
    """The descriptor keys that a user's file implies."""
    channel.begin("importing the file", job.limits.load_s)
    bench = open_benchmark(job)
    positional = []
    for name, argument in inspect.signature(bench.reference()).parameters.items():
        if argument.kind in (argument.POSITIONAL_ONLY, argument.POSITIONAL_OR_KEYWORD):
            positional.append(name)
        elif argument.kind is argument.VAR_POSITIONAL or (
            argument.kind is argument.KEYWORD_ONLY and argument.default is argument.empty
        ):
            raise UsageError(
                f'{bench.reference_path}: {bench.info["func_name"]} must take "{name}" as a plain argument'
            )
    if not positional and not hasattr(bench.module(bench.reference_path), "initialize"):
        return Outcome("ok", details={"input_args": [], "init": None, "parameters": {}, "required": []})
    parameters = inspect.signature(bench.function(bench.reference_path, "initialize")).parameters.values()
    named = [p for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
    details = {
        "input_args": positional,
        "parameters": {p.name: p.default for p in named if type(p.default) in (bool, int, float, str)},
        "required": [p.name for p in named if p.default is p.empty],
    }
    return Outcome("ok", details=details)


def run_reference(job: Job, channel: Channel) -> Outcome:
    """Leave the inputs, and what the reference makes of them, in the job's folder."""
    channel.begin("making the inputs", job.limits.load_s)
    read = files.watch()
    bench = open_benchmark(job)
    exchange.save(Path(job.folder, "inputs"), _initialise(bench, job))
    before, data = (exchange.load(Path(job.folder, "inputs")) for _ in range(2))
    arrays = {name: np.copy(data[name]) for name in _array_arguments(bench, data)}
    channel.begin("importing the reference", job.limits.load_s)
    reference = bench.reference()

    channel.begin("running the reference", job.limits.call_s)
    result = reference(*(arrays.get(name, data[name]) for name in bench.info["input_args"]))

    channel.begin("storing the reference's outputs", job.limits.load_s)
    for name in set(bench.info["input_args"]) - arrays.keys():
        if not identical(before[name], data[name]):
            kind = type(data[name]).__name__
            return Outcome(
                "error", f"the reference changes {name}, a {kind}; only arrays are copied between calls"
            )
    expected = observe(result, before, arrays, bench.info["output_args"])
    if job.validate and (reason := why_incomparable(expected)):
        return Outcome("error", reason)
    exchange.save(Path(job.folder, "expected"), expected)
    return Outcome("ok", details={"files": [file for file in read() if not file.startswith(job.folder)]})


def run_audit(job: Job, channel: Channel) -> Outcome:
    channel.begin("auditing the benchmark", job.limits.load_s)
    bench, data, expected = open_prepared(job)
    again = _initialise(bench, job)
    found = [
        f"the input {name} is unseeded: it differs from one process to the next"
        for name in bench.info["input_args"]
        if not identical(data[name], again[name])
    ]
    tolerance = Tolerance.of(bench.info, bench.spec.foreign, data)
    found += audit.findings(
        expected, data, bench.spec.info["output_args"] or _written(bench, expected), tolerance
    )
    return Outcome("invalid" if found else "ok", "; ".join(found))


def _written(bench: Benchmark, expected: Expected) -> list[str]:
    """A script has no descriptor to declare its outputs in."""
    return list(expected.updated) if bench.spec.script else []


def _initialise(bench: Benchmark, job: Job) -> dict[str, Any]:
    with contextlib.chdir(job.home) if bench.spec.script else contextlib.nullcontext():
        return bench.initialise(job.parameters)


def _array_arguments(bench: Benchmark, data: dict[str, Any]) -> list[str]:
    """The declared ones, and any other array: a kernel that wrote to one would spoil the next call."""
    found = [name for name in bench.info["input_args"] if type(data[name]) is np.ndarray]
    declared = [name for name in bench.info["array_args"] if name in bench.info["input_args"]]
    return list(dict.fromkeys(declared + found))
