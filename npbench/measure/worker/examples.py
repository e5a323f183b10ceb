"""A case's examples: sets of inputs with what the reference makes of them, as the reference job leaves them on disk."""

import contextlib
import functools
import os
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from npbench.errors import UsageError
from npbench.locks import locked
from npbench.measure.validation.outputs import Expected, Validator, is_array
from npbench.measure.worker import array_files, outside, streams
from npbench.measure.worker.channel import Channel
from npbench.records import Job
from npbench.suites.benchmark import Benchmark
from npbench.tolerance import Margins, Tolerance

OWN = ""  # the example that is timed
ALIKE = "alike"  # other inputs that need the same work
ACROSS = "across"  # inputs that reach other branches


@dataclass(frozen=True)
class Contents:
    """What the reference job found out, beside the examples themselves."""

    python: str
    seconds: dict[str, float]  # the CPU time of the reference, for each example
    patience: float  # the CPU time after which a further call of the reference is given up
    updated: list[str]  # the arguments that it changes in any of them
    troubles: set[str]  # the kinds of floating-point error that NumPy met on the case's own inputs
    draws: bool  # whether it draws random numbers
    remarks: list[str]  # on its precision, in a float32 case


class Example:
    def __init__(self, job: Job, name: str = OWN) -> None:
        self.job, self.name = job, name
        self.contents: Contents = array_files.load(path(job, "contents", OWN))
        self.inputs = self.pristine(writable=True)
        self.changed = list(array_files.load(path(job, "inputs", name))) if name else []
        own: Expected = array_files.load(path(job, "expected", OWN))
        occasional = frozenset(self.contents.updated) - {*own.changing}
        self.expected = (array_files.load(path(job, "expected", name)) if name else own).updating(
            self.contents.updated,
            self.pristine(),
            unchanged=own.unchanged | occasional,
            occasional=occasional,
        )

    def pristine(self, writable: bool = False) -> dict[str, Any]:
        """The inputs, read again."""
        inputs = array_files.load(path(self.job, "inputs", OWN), writable)
        return (
            inputs | array_files.load(path(self.job, "inputs", self.name), writable) if self.name else inputs
        )

    def validator(self, tolerance: Tolerance, channel: Channel) -> Validator:
        def margins() -> list[Margins]:
            limit = self.job.limits.load_s + 8 * self.contents.patience
            channel.begin("measuring how far rounding moves the reference", limit)
            return self._margins

        # The other examples look for gross faults, and need not pay for measuring until one seems to be there.
        return Validator(
            self.expected, tolerance, margins=margins, coarse=self.name != OWN, exact=self._exact()
        )

    def _exact(self) -> list[Any]:
        """In a float32 case, what stands for each expected value when the reference runs in float64."""
        if not (kept := path(self.job, "exact", self.name)).exists():
            return []
        found = array_files.load(kept).updating(self.contents.updated, self.pristine()).values()
        return found if len(found) == len(self.expected.values()) else []

    @functools.cached_property
    def _margins(self) -> list[Margins]:
        """The first trial that needs them has them measured, in a process where no port has run."""
        kept = path(self.job, "margins", self.name)
        with locked(Path(self.job.folder, "lock")):
            if not kept.exists():
                self._have_measured()
        return array_files.load(kept)

    def _have_measured(self) -> None:
        with tempfile.TemporaryDirectory(dir=os.getcwd()) as scratch:
            channel = Channel(Path(scratch))
            channel.send_job(self.job.but(kind="rounding", framework=None, example=self.name))
            # A BLAS's other threads would not take the direction of rounding.
            code = outside.run_alone(self.contents.python, scratch)
            outcome = channel.outcome()
        if outcome is None or outcome.status != "ok":
            cause = outcome.reason if outcome else f"it exited with code {code}"
            raise RuntimeError(f"the reference failed when its rounding errors were measured: {cause}")


def path(job: Job, what: str, example: str) -> Path:
    return Path(job.folder, f"{example}-{what}" if example else what)


def open_benchmark(job: Job) -> Benchmark:
    bench = Benchmark.from_spec(job.benchmarks[0])
    if bench.spec.script:
        streams.Streams().reset()  # Its constants may be drawn as it is imported.
        # It may read files by relative paths and parse its command line, as under `python mine.py`.
        sys.argv = [bench.spec.script]
        sys.path += {job.settings.home} - {*sys.path}
        try:
            with contextlib.chdir(job.settings.home):
                bench.reference()
        except SystemExit as exit:
            raise UsageError(
                f"{bench.reference_path}: exits as it is imported ({exit.code}); give its command line's "
                'arguments defaults, or put what it runs under `if __name__ == "__main__":`'
            ) from None
    return bench


def open_example(job: Job, name: str = OWN) -> tuple[Benchmark, Example]:
    """The benchmark, completed by what its reference was seen to take and to change, and one of its examples."""
    bench = open_benchmark(job)
    example = Example(job, name)
    bench.inputs = example.inputs
    bench.info["array_args"] = array_arguments(bench, example.inputs)
    bench.info["output_args"] = list(example.expected.updated)
    return bench, example


def array_arguments(bench: Benchmark, data: Mapping[str, Any]) -> list[str]:
    """The declared ones, and any other array: a kernel that wrote to one would spoil the next call."""
    found = [name for name in bench.info["input_args"] if is_array(data[name])]
    declared = [name for name in bench.info["array_args"] if name in bench.info["input_args"]]
    return list(dict.fromkeys(declared + found))
