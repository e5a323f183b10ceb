"""Whether the two sides of a gate do the same work: the same inputs, and the same answer from their references."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from npbench.catalog.benchmark import Benchmark
from npbench.records import BenchmarkSpec, Job, Outcome
from npbench.validation.arrays import Tolerance, difference, identical
from npbench.validation.outputs import Expected, observe
from npbench.worker import exchange
from npbench.worker.channel import Channel
from npbench.worker.reference import open_benchmark


def compare_answers(job: Job, channel: Channel) -> Outcome:
    """Run on the new side, whose benchmark comes first. The details say how `inputs` and `answer` differ."""
    channel.begin("comparing the two references", job.limits.load_s)
    bench, base = open_benchmark(job), job.benchmarks[1]
    before, after = (exchange.load(Path(folder, "inputs")) for folder in (job.base_folder, job.folder))
    expected, got = (exchange.load(Path(folder, "expected")) for folder in (job.base_folder, job.folder))
    names, old_names = bench.info["input_args"], base.info["input_args"]
    if len(names) != len(old_names):
        return _found(inputs=f"the arguments are ({', '.join(names)}), and were ({', '.join(old_names)})")
    # By name where they were only reordered, and by position where they were renamed.
    renamed = dict(zip(old_names, old_names if set(names) == set(old_names) else names, strict=True))
    given = {new: before[old] for old, new in renamed.items()}

    if changed := [name for name in names if not identical(given[name], after[name])]:
        with contextlib.chdir(job.home) if base.script else contextlib.nullcontext():
            again = bench.initialise(job.parameters)
        for name in changed:
            old, new = given[name], after[name]
            if not identical(
                new, again[name]
            ):  # It is drawn anew each time, so only its form can be compared.
                old, new = _form(old), _form(new)
            if how := _difference(name, new, old, base, before):
                return _found(inputs=how)
        channel.begin("running the reference", job.limits.call_s)
        got = _answer(bench, given)

    channel.begin("comparing the two references", job.limits.load_s)
    wanted = {renamed.get(name, name): value for name, value in expected.outputs().items()}
    # An array that only one side counts as an output is, on the other, still its input.
    wanted = {name: given[name] for name in got.outputs() if name in given} | wanted
    outputs = {name: given[name] for name in wanted if name in given} | got.outputs()
    if outputs.keys() != wanted.keys():
        return _found(answer=f"the outputs are ({', '.join(outputs)}), and were ({', '.join(wanted)})")
    differences: Iterator[str | None] = (
        _difference(name, outputs[name], wanted[name], base, before) for name in wanted
    )
    return _found(answer=next(filter(None, differences), ""))


def _found(inputs: str = "", answer: str = "") -> Outcome:
    return Outcome("ok", details={"inputs": inputs, "answer": answer})


def _form(value: Any) -> str:
    return f"{value.dtype}{list(value.shape)}" if isinstance(value, np.ndarray) else type(value).__name__


def _difference(name: str, got: Any, want: Any, base: BenchmarkSpec, inputs: dict[str, Any]) -> str | None:
    """By the base's tolerance, so that a change cannot excuse itself by loosening its own."""
    if not isinstance(want, np.ndarray | np.generic | int | float | complex | str):
        return None if identical(want, got) else f"{name} differs"
    return difference(name, got, want, Tolerance.of(base.info, base.foreign, inputs))


def _answer(bench: Benchmark, inputs: dict[str, Any]) -> Expected:
    arrays = {name: np.copy(value) for name, value in inputs.items() if isinstance(value, np.ndarray)}
    result = bench.reference()(*((inputs | arrays)[name] for name in bench.info["input_args"]))
    return observe(result, inputs, arrays, bench.info["output_args"])
