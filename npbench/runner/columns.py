"""The columns of a run: each framework as a worker finds it on this machine."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from packaging.utils import canonicalize_name

from npbench import machine
from npbench.catalog import schema
from npbench.records import BenchmarkSpec, FrameworkSpec, Job, Outcome, Variant
from npbench.runner.launch import Launcher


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
    template: Job,
    frameworks: Sequence[FrameworkSpec],
    benchmarks: Sequence[BenchmarkSpec] = (),
) -> list[Column]:
    def probe(framework: FrameworkSpec) -> Column:
        job = template.but(kind="probe", framework=framework, benchmarks=tuple(benchmarks))
        outcome = _unmet_requirement(launcher, job) or launcher.run(job)
        listed = outcome.details.get("variants")
        if listed is None:
            return Column(framework, outcome, None)
        offers = {
            (spec.suite, spec.name): offer if isinstance(offer, str) else [Variant(**one) for one in offer]
            for spec, offer in zip(benchmarks, listed, strict=True)
        }
        return Column(framework, outcome, offers)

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


def _unmet_requirement(launcher: Launcher, job: Job) -> Outcome | None:
    assert job.framework is not None
    if not job.framework.info.get("requires"):
        return None
    outcome = launcher.run(job.but(kind="versions"))
    if outcome.status != "ok":
        return outcome
    installed = {canonicalize_name(name): version for name, version in outcome.details.items()}
    for wanted in schema.requirements(job.framework.info):
        version = installed.get(canonicalize_name(wanted.name))
        if wanted.marker is not None and not wanted.marker.evaluate():
            continue
        if version is None or not wanted.specifier.contains(version, prereleases=True):
            found = "is not installed" if version is None else f"is at {version}"
            return Outcome("unavailable", f"{wanted.name} {found}; pip install '{wanted}'")
    return None
