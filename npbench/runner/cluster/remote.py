"""What runs inside a Dask worker. It measures nothing itself: it starts the same processes as a local run."""

import contextlib
import dataclasses
import os
import pickle
import platform
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import npbench
from npbench import cache, machine
from npbench.errors import UsageError, one_line
from npbench.records import BenchmarkSpec, FrameworkSpec, Job, Trial
from npbench.runner import environment, local
from npbench.runner.cluster import parcels
from npbench.runner.cluster.sites import Site
from npbench.runner.columns import probe_all
from npbench.runner.harness import harness_digest
from npbench.runner.launch import Launcher
from npbench.runner.options import default_threads
from npbench.runner.plan import Plan

_WATCH_S = 0.5


@dataclasses.dataclass(frozen=True)
class Fault:
    """In place of a task's result: its worker lives, but could not do it."""

    reason: str


def _build() -> str:
    """The version and a digest of the code: two commits of one version may not measure alike."""
    return f"{npbench.__version__} ({harness_digest()[:8]})"


BUILD = _build()


def identify(digest: str) -> dict[str, Any]:
    """Every version must keep this function and its `build`, by which a client tells that it is another."""
    cores = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []
    # Two hosts may have one name, and one's cells must not bear the other's fingerprint.
    hardware = machine.cpu_identity(), machine.usable_cores(), machine.memory_bytes()
    return {
        "build": BUILD if BUILD == _build() else f"{BUILD}, changed on disk since it started",
        "host": platform.node(),
        "setting": cache.digest(sys.executable, cores, hardware, sorted(machine.environ().items())),
        "has_parcel": parcels.place(digest).is_dir(),
        "versions": versions(),
    }


def versions() -> dict[str, str | None]:
    """Of Python and the packages that Dask wants to be the same throughout a cluster."""
    from distributed.versions import get_versions

    return get_versions()["packages"]


def call(message: bytes) -> bytes:
    """Every task. Its arguments and result are bytes, which Dask passes on without looking through them."""
    function, arguments = pickle.loads(message)
    try:
        with Launcher() as launcher, _stopping_if_cancelled(launcher):
            return pickle.dumps(function(launcher, *arguments))
    except KeyboardInterrupt:  # It would take the Dask worker down.
        raise UsageError("the task was cancelled") from None
    except Exception as error:
        return pickle.dumps(Fault(str(error) if isinstance(error, UsageError) else one_line(error)))


def survey(
    launcher: Launcher,
    template: Job,
    frameworks: list[FrameworkSpec],
    benchmarks: list[BenchmarkSpec],
    digest: str,
    parcel: bytes | None,
) -> Site:
    cache.prune()
    if parcel is not None:
        parcels.unwrap(digest, parcel)
    folder = parcels.place(digest)
    columns = probe_all(
        launcher,
        template.but(threads=default_threads(), home=str(folder)),
        [parcels.moved_framework(spec, folder, template.infer) for spec in frameworks],
        [parcels.moved_benchmark(spec, folder) for spec in benchmarks],
    )
    return Site(environment.describe(columns), columns, default_threads())


def measure(launcher: Launcher, plan: Plan, digest: str, seed: int) -> list[Trial]:
    """The trials of a plan's one case."""
    folder = parcels.place(digest)
    home = Path(f"{folder}{plan.template.home}")
    plan.template = plan.template.but(home=str(home if home.is_dir() else folder))
    case = dataclasses.replace(
        plan.cases[0], benchmark=parcels.moved_benchmark(plan.cases[0].benchmark, folder)
    )
    trials: list[Trial] = []
    local.measure(plan, case, plan.columns, launcher, seed, {}, trials.append)
    return trials


@contextlib.contextmanager
def _stopping_if_cancelled(launcher: Launcher) -> Iterator[None]:
    """Dask lets a task run on when its client has gone, and ours would hold the host for nobody."""
    from distributed import get_worker

    worker = get_worker()
    task, finished = worker.state.tasks[worker.get_current_task()], threading.Event()

    def watch() -> None:
        while not finished.wait(_WATCH_S):
            if task.state == "cancelled" or worker.status.name.startswith("clos"):
                launcher.stopped.set()

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        finished.set()
