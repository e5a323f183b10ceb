"""The job that calls one port on fuzzed cases, until one fails."""

import collections
import dataclasses
import functools
import traceback
from pathlib import Path

from npbench.errors import Unavailable, Unsupported
from npbench.frameworks import derived_files
from npbench.measure.validation.outputs import Verdict
from npbench.measure.worker import end_to_end, faults, probe, trial
from npbench.measure.worker.channel import LOADING, Channel
from npbench.measure.worker.checked_calls import CheckedCalls, Port
from npbench.measure.worker.examples import Example, open_example
from npbench.records import FAILED, Job, Outcome


def run_cases(job: Job, channel: Channel) -> Outcome:
    """The details count the cases by status: `unsupported` ones lie outside what the port says that it takes."""
    assert job.variant is not None
    framework = probe.open_framework(job, channel)
    channel.begin(LOADING, job.limits.load_s)
    (bench, own), variant = open_example(job), job.variant
    if variant.text is not None:
        variant = dataclasses.replace(variant, path=str(derived_files.place(variant.text)))
    load = functools.partial(trial.load, framework, bench, variant)
    # A `drop_in` checks its assumptions, and must serve every shape once it is loaded, as in its user's program.
    on_numpy = not probe.lists_own_ports(framework) and end_to_end.has_drop_in(bench, variant)
    drop_in = load(own, True) if on_numpy else None
    caller = end_to_end.OnNumPy(framework) if on_numpy else framework

    def verdict(example: Example) -> Verdict:
        channel.begin(LOADING, job.limits.load_s)
        bench.inputs = example.inputs
        try:
            port = Port(job, channel, caller, bench, drop_in or load(example, False), example.contents)
            calls = CheckedCalls(port, example)
            calls.sample("running a call on other inputs")
        except (MemoryError, Unavailable):
            raise
        except Exception as error:
            if isinstance(error, Unsupported) or faults.ASSUMED in str(error):
                return "unsupported", ""
            traceback.print_exc()
            return "error", faults.explain(error, job)
        return calls.check()

    counts: collections.Counter[str] = collections.Counter()
    for case in job.fuzz.cases:
        Path(job.fuzz.log).write_text(case.example, encoding="utf-8")
        status, reason = verdict(Example(job, case.example))
        if status == "invalid" and faults.excuse(job, channel, reason, case.example):
            status = "unchecked"  # NumPy itself leaves the answer open.
        if status in FAILED:
            return Outcome(status, reason, details=dict(counts))
        counts[status] += 1
    return Outcome("ok", details=dict(counts))
