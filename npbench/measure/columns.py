"""The columns of a run: each framework as a worker finds it on this machine."""

import contextlib
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from npbench import cache, machine
from npbench.frameworks import loader
from npbench.measure import cached_results, requirements
from npbench.measure.launch import Launcher, interpreter
from npbench.records import FrameworkSpec, Job, Outcome, RunSettings, Subject, Variant


@dataclass(frozen=True)
class Column:
    framework: FrameworkSpec
    probe: Outcome
    # By suite and benchmark: its variants, or why they cannot be listed. None if only loading them tells.
    offers: dict[tuple[str, str], list[Variant] | str] | None

    @property
    def version(self) -> str:
        return self.probe.details.get("version", "unknown")


def probe_all(
    launcher: Launcher,
    settings: RunSettings,
    frameworks: Sequence[FrameworkSpec],
    subjects: Sequence[Subject] = (),
    reuse: bool = False,
) -> list[Column]:
    """With `reuse`, what a built-in CPU framework said of itself before is taken while its files are the same."""

    def probe(framework: FrameworkSpec) -> Column:
        job = Job("probe", settings, machine.default_threads(), tuple(subjects), framework=framework)
        outcome = (_recall if reuse and _is_predictable(job) else _ask)(launcher, job)
        outcome.details.pop("files", None)
        listed = outcome.details.get("variants")
        if listed is None:
            return Column(framework, outcome, None)
        offered = {
            (spec.suite, spec.name): offer if isinstance(offer, str) else [Variant(**one) for one in offer]
            for spec, offer in zip(subjects, listed, strict=True)
        }
        return Column(framework, outcome, offered)

    return in_parallel(launcher, probe, frameworks, machine.usable_cores())


def in_parallel(
    launcher: Launcher, function: Callable[[Any], Any], items: Sequence[Any], jobs: int
) -> list[Any]:
    """Map a function that launches untimed workers. Ctrl-C or an error stops them all."""
    with ThreadPoolExecutor(jobs) as pool:
        try:
            return list(pool.map(function, items))
        except BaseException:
            launcher.stopped.set()
            pool.shutdown(cancel_futures=True)
            raise


def _ask(launcher: Launcher, job: Job) -> Outcome:
    return requirements.unmet(job) or launcher.run(job)


def _is_predictable(job: Job) -> bool:
    """Our classes list their ports without importing the framework, and a CPU does not come and go."""
    assert job.framework is not None
    info = job.framework.info
    if job.models or job.settings.checkout:  # A gate's project may be the framework itself.
        return False
    return info["class"] in loader.BUILT_IN and info["arch"] == "cpu" and "image" not in info


def _recall(launcher: Launcher, job: Job) -> Outcome:
    assert job.framework is not None
    key = (job.framework, interpreter(job), job.threads, cached_results.variables())
    manifest = cache.entry("frameworks", *key) / "probe"
    if known := cached_results.recall(manifest):
        details = known["details"] | {
            "variants": loader.variants(loader.create(job.framework), job.benchmarks)
        }
        return Outcome("ok", settings=known["settings"], details=details)
    began = time.time_ns()
    outcome = _ask(launcher, job)
    if outcome.status == "ok":
        # What lies in these describes a process, and is gone with it.
        read = cached_results.signatures(
            file for file in outcome.details.pop("files") if not file.startswith(("/proc/", "/dev/", "/sys/"))
        )
        if cached_results.settled(read, began):
            result = {"details": outcome.details | {"variants": None}, "settings": outcome.settings}
            with contextlib.suppress(OSError):  # A full cache disk costs only time.
                cached_results.note(manifest, read, result)
    return outcome
