"""The job that draws fuzzed cases, and leaves each that the reference takes among the case's examples."""

import contextlib
import dataclasses
import itertools
import random
import uuid
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from npbench.errors import UsageError, suggestion
from npbench.measure import fuzz_sizes
from npbench.measure.validation import fuzz_inputs, thresholds, unseen
from npbench.measure.validation.outputs import Expected, why_incomparable
from npbench.measure.worker import array_files, examples, float32, reference_calls
from npbench.measure.worker.channel import Channel
from npbench.records import FuzzCase, Job, Outcome
from npbench.tolerance import identical


def draw(job: Job, channel: Channel) -> Outcome:
    """The details hold the `cases` that were made, and how many were `skipped`."""
    channel.begin("drawing other cases", job.limits.load_s)
    maker, asked = _Maker(job), job.fuzz
    for name in (name for case in asked.cases for name in case.sizes):
        if name not in (known := maker.parameters | maker.axes):
            hint = suggestion(name, known, f"the sizes are {', '.join(known) or 'none'}")
            raise UsageError(f'--case: unknown size "{name}"{hint}')
    made, skipped = [], 0
    for case in asked.cases or itertools.islice(maker.draws(), fuzz_sizes.DRAWS_PER_CASE * asked.count):
        channel.begin("running the reference on other cases", job.limits.load_s + 6 * maker.contents.patience)
        if (kept := maker.make(case)) is None:
            skipped += 1
            continue
        made.append(dataclasses.asdict(kept))
        if len(made) == asked.count:
            break
    return Outcome("ok", details={"cases": made, "skipped": skipped})


class _Maker:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.bench, own = examples.open_example(job)
        self.own, self.contents, self.names = own.inputs, own.contents, self.bench.info["input_args"]
        self.has_gaps = reference_calls.has_gaps(own.expected)
        self.ranks = _ranks(own.expected)
        self.parameters = fuzz_sizes.of_parameters(job.parameters)
        # A suite's initialiser says which inputs are valid. A user's may be no more than one example.
        self.axes = fuzz_inputs.axes(self.own, self.names) if self.bench.spec.script else {}
        self.thresholds = thresholds.find(
            self.bench.reference(), {name: self.own[name] for name in self.names}
        )

    def draws(self) -> Iterator[FuzzCase]:
        rng, larger = random.Random(self.job.fuzz.seed), self.bench.info["parameters"].get("S", {})
        larger = fuzz_sizes.of_parameters(larger)
        for number in itertools.count():
            cuts = bool(self.axes) and (not self.parameters or number % 3 == 2)
            own = self.axes if cuts else self.parameters
            most = {name: max(size, larger.get(name, 0)) for name, size in own.items()}
            # By now the reference has refused most small sizes.
            sizes = fuzz_sizes.drawn(own, most, rng, cautious=number >= 4 * self.job.fuzz.count)
            if cuts:
                tied = {own[name]: size for name, size in sizes.items()} if rng.random() < 0.5 else {}
                sizes = {name: min(tied.get(own[name], size), own[name]) for name, size in sizes.items()}
            yield FuzzCase(sizes if number else dict.fromkeys(own, 1), rng.randrange(10_000))

    def make(self, case: FuzzCase) -> FuzzCase | None:
        """None if the initialiser or the reference does not take it."""
        inputs = None
        with reference_calls.tentatively(self.job.limits.load_s / 2), np.errstate(all="ignore"):
            inputs = self._inputs(case)
        if inputs is None or (expected := self._expected(inputs)) is None:
            return None
        job, name = self.job, f"fuzz-{uuid.uuid4().hex}"
        array_files.save(examples.path(job, "inputs", name), inputs)
        array_files.save(examples.path(job, "expected", name), expected)
        float32.keep_exact(self.bench, job, name, inputs, self.contents.updated, self.contents.patience)
        arrays = [one for one in self.bench.info["array_args"] if np.ndim(inputs[one])]
        shapes = ", ".join(f"{one}[{'×'.join(map(str, inputs[one].shape))}]" for one in arrays)
        return dataclasses.replace(case, example=name, shapes=shapes)

    def _inputs(self, case: FuzzCase) -> dict[str, Any] | None:
        if self.axes and case.sizes.keys() <= self.axes.keys():
            inputs = self.own
        else:
            sizes = {name: size for name, size in case.sizes.items() if name in self.parameters}
            with unseen.reseeded(case.seed):
                inputs = reference_calls.initialise(
                    self.bench, self.job.but(parameters=self.job.parameters | sizes)
                )
        if case.sizes.keys() & self.axes.keys():
            inputs = fuzz_inputs.cut(inputs, self.names, case.sizes)
        inputs = fuzz_inputs.varied(inputs, self.names, case.seed, self.thresholds)
        return inputs if all(_form(inputs[name]) == _form(self.own[name]) for name in self.names) else None

    def _expected(self, inputs: dict[str, Any]) -> Expected | None:
        """At a small size a reference may read what it never wrote, so it runs with two contents of `np.empty`."""
        contents, met = self.contents, set[str]()
        found = []
        for fill in (0, 113):
            with _empty_as(fill):
                noting = reference_calls.noting(met, reference_calls.Stopwatch())
                one = reference_calls.attempt(self.bench, inputs, contents.updated, noting, contents.patience)
            # A NaN or an overflow where there was none says that these inputs are outside the function's domain.
            if (
                one is None
                or met - contents.troubles - {"underflow"}
                or reference_calls.has_gaps(one) > self.has_gaps
            ):
                return None
            found.append(one)
        first, second = found
        usable = set(first.changing) <= set(contents.updated) and why_incomparable(first) is None
        return (
            first
            if usable and _ranks(first) <= self.ranks and identical(first.values(), second.values())
            else None
        )


def _ranks(expected: Expected) -> set[int]:
    """`np.cov` and `np.squeeze` drop an axis of one element, which compiled code cannot follow."""
    return set(map(np.ndim, expected.returned))


def _form(value: Any) -> tuple[Any, ...]:
    """What a port may take for granted."""
    return (value.dtype, value.ndim) if isinstance(value, np.ndarray) else (type(value),)


@contextlib.contextmanager
def _empty_as(fill: int) -> Iterator[None]:
    def filling(make: Callable[..., np.ndarray]) -> Callable[..., np.ndarray]:
        def filled(*arguments: Any, **keywords: Any) -> np.ndarray:
            array = make(*arguments, **keywords)
            if array.dtype.kind in "fciub":
                array.fill(fill)
            return array

        return filled

    own = {name: getattr(np, name) for name in ("empty", "empty_like")}
    vars(np).update({name: filling(make) for name, make in own.items()})
    try:
        yield
    finally:
        vars(np).update(own)
