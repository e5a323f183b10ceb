"""Whether the two sides of a gate do the same work: the same inputs, and the same answer from their references."""

from typing import Any

import numpy as np

from npbench import nesting
from npbench.measure.validation.outputs import Expected, Validator
from npbench.measure.worker import reference_calls
from npbench.measure.worker.channel import Channel
from npbench.measure.worker.examples import ACROSS, Example, open_example
from npbench.records import Job, Outcome
from npbench.tolerance import Tolerance, difference, identical


def compare_answers(job: Job, channel: Channel) -> Outcome:
    """Run on the new side. The details say how `inputs` and `answer` differ from the base's."""
    assert job.base is not None
    channel.begin("comparing the two references", job.limits.load_s)
    (bench, new), old, base = open_example(job), Example(job.base), job.base.benchmarks[0]
    # The base's, so that a change cannot excuse itself by loosening its own.
    tolerance = Tolerance.of(base.info, base.foreign)
    names, old_names = bench.info["input_args"], base.info["input_args"]
    if len(names) != len(old_names):
        return _found(inputs=f"the arguments are ({', '.join(names)}), and were ({', '.join(old_names)})")
    # By name where they were only reordered, and by position where they were renamed.
    renamed = dict(zip(old_names, old_names if set(names) == set(old_names) else names, strict=True))

    def given(example: Example) -> dict[str, Any]:
        return {name: example.inputs[before] for before, name in renamed.items()}

    if changed := [name for name in names if not identical(given(old)[name], new.inputs[name])]:
        again = reference_calls.initialise(bench, job)
        for name in changed:
            before, after = given(old)[name], new.inputs[name]
            if not identical(after, again[name]):  # It is drawn anew each time, so only its form counts.
                before, after = _form(before), _form(after)
            if how := _input_difference(name, after, before, tolerance):
                return _found(inputs=how)

    for example in (old, *[Example(job.base, name) for name in old.contents.seconds if name == ACROSS]):
        got = new.expected
        if changed or example is not old:
            channel.begin("running the reference", job.limits.call_s)
            got = reference_calls.call(bench, given(example), bench.info["output_args"])
        channel.begin("comparing the two references", job.limits.load_s)
        validator = example.validator(tolerance, channel)
        if how := _answer_difference(got, validator, given(example), renamed):
            return _found(answer=how + ", on inputs that cross its thresholds" * (example is not old))
    return _found()


def _found(inputs: str = "", answer: str = "") -> Outcome:
    return Outcome("ok", details={"inputs": inputs, "answer": answer})


def _form(value: Any) -> str:
    return f"{value.dtype}{list(value.shape)}" if isinstance(value, np.ndarray) else type(value).__name__


def _input_difference(name: str, got: Any, want: Any, tolerance: Tolerance) -> str | None:
    if not isinstance(want, np.ndarray | np.generic | int | float | complex | str):
        return None if identical(want, got) else f"{name} differs"
    return difference(name, got, want, tolerance)


def _answer_difference(
    got: Expected, validator: Validator, given: dict[str, Any], renamed: dict[str, str]
) -> str | None:
    expected = validator.expected
    wanted = {renamed.get(name, name): value for name, value in expected.outputs().items()}
    # An array that only one side counts as an output is, on the other, still its input.
    outputs = {name: given[name] for name in wanted if name in given} | got.outputs()
    if [name for name in outputs if name not in given] != [name for name in wanted if name not in given]:
        return f"the outputs are ({', '.join(outputs)}), and were ({', '.join(wanted)})"
    if len(got.returned) == len(expected.returned):
        layouts = (nesting.only(one.layout, range(len(got.returned))) for one in (got, expected))
        if how := nesting.difference(next(layouts), next(layouts), loose=False):
            return how
    for name, value in outputs.items():
        if name in wanted:
            how = validator.compare(name, value, wanted[name])
        else:
            how = difference(name, value, given[name], validator.tolerance)
        if how:
            return how
    return validator.undecided or None
