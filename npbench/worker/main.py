"""Doing one job, and turning whatever it raises into an outcome."""

import contextlib
import os
import sys
import traceback
from collections.abc import Callable
from pathlib import Path

from npbench.errors import Unavailable, Unsupported, UsageError, one_line
from npbench.frameworks.program import explain
from npbench.records import Job, Outcome
from npbench.worker import answers, probe, reference, trial
from npbench.worker.channel import Channel

_JOBS = {
    "probe": probe.probe,
    "discover": probe.discover,
    "inspect": reference.inspect_script,
    "reference": reference.run_reference,
    "rounding": reference.measure_rounding,
    "audit": reference.run_audit,
    "trial": trial.run_trial,
    "answers": answers.compare_answers,
}


def _model_jobs() -> dict[str, Callable[[Job, Channel], Outcome]]:
    from npbench.worker import model_trial, models  # Late: a kernel's worker should not pay for them.

    return {"probe": models.probe, "reference": models.prepare, "trial": model_trial.run_trial}


def main(scratch: str) -> None:
    channel = Channel(Path(scratch))
    job = channel.job()
    channel.send_outcome(_attempt_in_checkout(job, channel) if job.checkout else _attempt(job, channel))
    with contextlib.suppress(OSError, ValueError):  # A kernel may have closed them.
        sys.stdout.flush()
        sys.stderr.flush()
    os._exit(0)  # Frameworks take seconds to shut down, and a kernel's stray thread would never let us.


def _attempt_in_checkout(job: Job, channel: Channel) -> Outcome:
    from npbench.worker.checkout import Importer  # Late: only a gate's workers need it.

    assert job.checkout is not None
    importer = Importer(job.checkout)
    importer.install()
    outcome = _attempt(job, channel)
    refusal = importer.refusal()
    return Outcome("error", refusal, details={"wrong_code": True}) if refusal else outcome


def _attempt(job: Job, channel: Channel) -> Outcome:
    try:
        return (_model_jobs() if job.infer else _JOBS)[job.kind](job, channel)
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
        cause = explain(error, job.benchmarks[0].kernels) if job.benchmarks else one_line(error)
        return Outcome("error", f"{cause}, while {channel.phase}")
