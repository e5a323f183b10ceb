"""Giving each timed trial the least time that its case can take on this machine."""

import contextlib
import dataclasses
import functools
import json
import statistics
from pathlib import Path
from typing import Any

from npbench import files, machine
from npbench.measure import roofs
from npbench.measure.launch import Launcher
from npbench.records import ROOFLINE, TIMED, FrameworkSpec, Job, Trial
from npbench.results.summaries import CROWDED_CORES
from npbench.version import harness_digest

COUNTING_S = 60.0
_DOUBTED = 1.1  # A trial so far past the limit has the roofs measured again.


class Roofline:
    """For one case. Nothing is counted or measured until a trial has a time to hold against it."""

    def __init__(self, launcher: Launcher, job: Job) -> None:
        self.launcher, self.job = launcher, job
        is_off = machine.environ().get("NPBENCH_ROOFLINE") == "0"
        self.applies = bool(job.benchmarks) and not job.settings.trace and not is_off

    def added(self, trial: Trial, framework: FrameworkSpec) -> Trial:
        outcome = trial.outcome
        if not self.applies or outcome.status not in TIMED or not outcome.samples_ns:
            return trial
        found = self._counts
        if "operations" in found:
            work = {"flops": sum(found["operations"].values()), "bytes": found["read"] + found["written"]}
            on_cpu = framework.info["arch"] == "cpu"
            found = work | (self._limit(trial) if on_cpu else {"reason": "a GPU's limits are not measured"})
        metrics = (outcome.metrics or {}) | {ROOFLINE: found}
        return dataclasses.replace(trial, outcome=dataclasses.replace(outcome, metrics=metrics))

    def _limit(self, trial: Trial) -> dict[str, Any]:
        is_quiet = (trial.outcome.crowding or 0) <= CROWDED_CORES
        seconds = statistics.median(trial.outcome.samples_ns) / 1e9
        found = roofs.find(self.launcher, self.job, is_quiet)
        if not isinstance(found, str) and roofs.least_time(self._counts, found)[0] > _DOUBTED * seconds:
            found = roofs.find(self.launcher, self.job, is_quiet, doubted=True)
        if isinstance(found, str):
            return {"reason": f"the machine's limits are not known: {found}"}
        least, bound = roofs.least_time(self._counts, found)
        return {"least_s": least, "bound": bound, "roofs": found}

    @functools.cached_property
    def _counts(self) -> dict[str, Any]:
        """They lie beside the case's inputs, and so are kept for as long as those are."""
        kept = Path(self.job.folder, f"counts-{_compiler()}")
        with contextlib.suppress(OSError, ValueError):
            return dict(json.loads(kept.read_bytes()))
        self.launcher.notify(f"{self.job.subjects[0].name} · counting")
        limits = dataclasses.replace(self.job.limits, load_s=min(self.job.limits.load_s, COUNTING_S))
        outcome = self.launcher.run(self.job.but(kind="count", settings=self.job.settings.but(limits=limits)))
        reason = f"counting took over {limits.load_s:g} s" if outcome.status == "timeout" else outcome.reason
        found = outcome.details if outcome.status == "ok" else {"reason": reason}
        if outcome.status in ("ok", "unsupported"):
            with contextlib.suppress(OSError):
                files.write(kept, json.dumps(found))
        return found


_compiler = functools.cache(harness_digest)
