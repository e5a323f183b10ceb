"""Doing one job, and turning whatever it raises into an outcome."""

import contextlib
import importlib
import os
import sys
import traceback
from collections.abc import Callable, Mapping
from pathlib import Path

from npbench.errors import Unavailable, Unsupported, UsageError, one_line
from npbench.measure.worker import (
    derivation,
    faults,
    fuzz_calls,
    fuzz_examples,
    gate_answers,
    probe,
    reference,
    roofs,
    trial,
)
from npbench.measure.worker.channel import Channel
from npbench.records import Job, Outcome

_JOBS = {
    "probe": probe.probe,
    "discover": probe.discover,
    "variants": derivation.list_variants,
    "derive": derivation.derive,
    "count": derivation.count,
    "roofs": roofs.measure_roofs,
    "inspect": reference.inspect_script,
    "reference": reference.run_reference,
    "rounding": reference.measure_rounding,
    "audit": reference.run_audit,
    "trial": trial.run_trial,
    "draw": fuzz_examples.draw,
    "fuzz": fuzz_calls.run_cases,
    "answers": gate_answers.compare_answers,
}


def _jobs(job: Job) -> Mapping[str, Callable[[Job, Channel], Outcome]]:
    """A model's jobs are imported by name: a benchmark's worker should not pay for them."""
    of_models = job.models or (job.framework is not None and job.framework.is_backend)
    return importlib.import_module("npbench.models.jobs").JOBS if of_models else _JOBS


def main(scratch: str) -> None:
    channel = Channel(Path(scratch))
    job = channel.job()
    channel.send_outcome(
        _attempt_in_checkout(job, channel) if job.settings.checkout else _attempt(job, channel)
    )
    with contextlib.suppress(OSError, ValueError):  # A kernel may have closed them.
        sys.stdout.flush()
        sys.stderr.flush()
    os._exit(0)  # Frameworks take seconds to shut down, and a kernel's stray thread would never let us.


def _attempt_in_checkout(job: Job, channel: Channel) -> Outcome:
    from npbench.measure.worker.gate_imports import Importer  # Late: only a gate's workers need it.

    assert job.settings.checkout is not None
    importer = Importer(job.settings.checkout)
    importer.install()
    outcome = _attempt(job, channel)
    refusal = importer.refusal()
    return Outcome("error", refusal, details={"wrong_code": True}) if refusal else outcome


def _attempt(job: Job, channel: Channel) -> Outcome:
    try:
        return _jobs(job)[job.kind](job, channel)
    except Unavailable as error:
        return Outcome("unavailable", str(error))
    except Unsupported as error:
        return Outcome("unsupported", str(error))
    except UsageError as error:
        return Outcome("error", str(error), details={"usage": True})
    except MemoryError as error:
        return Outcome(
            "error", f"out of memory while {channel.phase} ({one_line(error)}); use a smaller size"
        )
    except Exception as error:
        traceback.print_exc()
        return Outcome("error", f"{faults.explain(error, job)}, while {channel.phase}")
