"""Jobs about a benchmark itself: reading a user's file, running the reference, and auditing it."""

import contextlib
import inspect
import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from npbench.measure.validation import audit, rounding, thresholds, unseen
from npbench.measure.validation.outputs import Validator, why_incomparable
from npbench.measure.worker import array_files, examples, float32, opened_files
from npbench.measure.worker.channel import Channel
from npbench.measure.worker.examples import (
    ACROSS,
    ALIKE,
    OWN,
    Example,
    open_benchmark,
    open_example,
)
from npbench.measure.worker.reference_calls import (
    Stopwatch,
    attempt,
    call,
    has_gaps,
    initialise,
    noting,
    patience_after,
    streams_of,
)
from npbench.records import NATIVE, Job, Outcome
from npbench.suites.benchmark import PASSING, Benchmark
from npbench.tolerance import Margins, Tolerance, identical


def inspect_script(job: Job, channel: Channel) -> Outcome:
    """The descriptor keys that a user's file implies."""
    channel.begin("importing the file", job.limits.load_s)
    bench = open_benchmark(job)
    arguments = inspect.signature(bench.reference()).parameters.values()
    passing = {one.name: PASSING[one.kind] for one in arguments if one.kind in PASSING}
    has_initialiser = hasattr(bench.module(bench.reference_path), "initialize")
    needed = [one for one in arguments if one.default is one.empty and passing.get(one.name, "")[:1] != "*"]
    signature = {"input_args": [one.name for one in arguments]} | ({"passing": passing} if passing else {})
    if not has_initialiser and not needed:
        return Outcome("ok", details=signature | {"init": None, "parameters": {}, "required": []})
    parameters = inspect.signature(bench.function(bench.reference_path, "initialize")).parameters.values()
    named = [p for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
    details = signature | {
        "parameters": {p.name: p.default for p in named if type(p.default) in (bool, int, float, str)},
        "required": [p.name for p in named if p.default is p.empty],
    }
    return Outcome("ok", details=details)


def run_reference(job: Job, channel: Channel) -> Outcome:
    """Leave the case's examples in the job's folder."""
    channel.begin("making the inputs", job.limits.load_s)
    read, escaped = opened_files.watch(listings=True), opened_files.watch_escapes()
    bench = open_benchmark(job)
    array_files.save(examples.path(job, "inputs", OWN), initialise(bench, job))
    before = array_files.load(examples.path(job, "inputs", OWN))
    channel.begin("importing the reference", job.limits.load_s)
    bench.reference()

    channel.begin("running the reference", job.limits.call_s)
    troubles: set[str] = set()
    start, timer = time.process_time(), Stopwatch()
    expected = call(bench, before, bench.info["output_args"], noting(troubles, timer))
    patience = patience_after(time.process_time() - start)
    draws = streams_of(bench).were_drawn_from()

    remarks = [] if job.dtype == NATIVE else float32.examine(bench, job, channel, before, expected, patience)

    channel.begin("storing the reference's outputs", job.limits.load_s)
    if job.settings.validate and (reason := why_incomparable(expected)):
        return Outcome("error", reason)
    array_files.save(examples.path(job, "expected", OWN), expected)

    seconds, updated, gaps = {OWN: timer.seconds}, expected.changing, has_gaps(expected)
    del expected  # It may be large.
    for name, candidates in _other_inputs(bench, job, before) if job.settings.validate and job.unseen else ():
        for inputs in candidates:
            channel.begin("running the reference on other inputs", job.limits.load_s + 4 * patience)
            found: set[str] = set()
            other = attempt(bench, inputs, updated, noting(found, timer), patience)
            # A NaN or an overflow where there was none says that these inputs are outside the function's domain.
            if other and found <= troubles | {"underflow"} and (gaps or not has_gaps(other)):
                changes = {key: inputs[key] for key in unseen.differing(before, inputs)}
                array_files.save(examples.path(job, "inputs", name), changes)
                array_files.save(examples.path(job, "expected", name), other)
                float32.keep_exact(bench, job, name, inputs, updated, patience)
                seconds[name], updated = (
                    timer.seconds,
                    [*dict.fromkeys([*other.updated, *updated, *other.changed])],
                )
                break
    contents = examples.Contents(sys.executable, seconds, patience, updated, troubles, draws, remarks)
    array_files.save(examples.path(job, "contents", OWN), contents)
    known = [file for file in read() if not file.startswith(job.folder)]
    return Outcome("ok", details={"files": known, "escaped": escaped()})


def measure_rounding(job: Job, channel: Channel) -> Outcome:
    """Leave the margins of the job's example in its folder."""
    bench, example = open_example(job, job.example)
    array_files.save(examples.path(job, "margins", job.example), _margins(bench, example))
    return Outcome("ok")


def run_audit(job: Job, channel: Channel) -> Outcome:
    channel.begin("auditing the benchmark", job.limits.load_s)
    bench, example = open_example(job)
    data, expected = example.inputs, example.expected
    again = initialise(bench, job)
    found = [
        f"the input {name} is unseeded: it differs from one process to the next"
        for name in bench.info["input_args"]
        if not identical(data[name], again[name])
    ]
    margins = _margins(bench, example)
    validator = Validator(expected, Tolerance.of(bench.info, bench.spec.foreign), margins=lambda: margins)
    # A script has no descriptor to declare its outputs in.
    declared = list(expected.updated) if bench.spec.script else bench.spec.info["output_args"]
    found += audit.findings(validator, data, declared)
    return Outcome("invalid" if found else "ok", "; ".join(found))


def _margins(bench: Benchmark, example: Example) -> list[Margins]:
    expected = example.expected

    def run(inputs: Mapping[str, Any], context: contextlib.AbstractContextManager[None]) -> list[Any] | None:
        other = attempt(bench, inputs, list(expected.updated), context, example.contents.patience)
        return other.updating(expected.changing, inputs).values() if other else None

    namespace = vars(bench.module(bench.reference_path))
    inputs = {name: example.inputs[name] for name in bench.info["input_args"]}
    tolerance = Tolerance.of(bench.info, bench.spec.foreign)
    return rounding.measure(run, namespace, inputs, expected.values(), tolerance)


def _other_inputs(
    bench: Benchmark, job: Job, given: dict[str, Any]
) -> Iterator[tuple[str, Iterable[dict[str, Any]]]]:
    """For each further example, the inputs to try."""
    names, redrawn = bench.info["input_args"], None
    with contextlib.suppress(Exception), unseen.reseeded():
        redrawn = initialise(bench, job)
    yield ALIKE, unseen.alike(given, redrawn, names)
    del redrawn
    yield (
        ACROSS,
        unseen.across(given, thresholds.find(bench.reference(), {name: given[name] for name in names})),
    )
