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

from npbench import cache, machine
from npbench.errors import UsageError, one_line
from npbench.measure import environment, local
from npbench.measure.cluster import source_archive
from npbench.measure.cluster.sites import Site
from npbench.measure.columns import probe_all
from npbench.measure.launch import Launcher
from npbench.measure.plan import Plan
from npbench.records import FrameworkSpec, RunSettings, Subject, Trial
from npbench.version import VERSION, harness_digest

_WATCH_S = 0.5


@dataclasses.dataclass(frozen=True)
class Fault:
    """In place of a task's result: its worker lives, but could not do it."""

    reason: str


def _build() -> str:
    """The version and a digest of the code: two commits of one version may not measure alike."""
    return f"{VERSION} ({harness_digest()[:8]})"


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
        "has_archive": source_archive.place(digest).is_dir(),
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
    settings: RunSettings,
    frameworks: list[FrameworkSpec],
    subjects: list[Subject],
    digest: str,
    archive: bytes | None,
) -> Site:
    cache.prune()
    if archive is not None:
        source_archive.extract(digest, archive)
    folder = source_archive.place(digest)
    columns = probe_all(
        launcher,
        settings.but(home=str(folder)),
        [source_archive.moved_framework(spec, folder) for spec in frameworks],
        [source_archive.moved_subject(spec, folder) for spec in subjects],
    )
    return Site(environment.describe(columns), columns, machine.default_threads())


def measure(launcher: Launcher, plan: Plan, digest: str, seed: int) -> list[Trial]:
    """The trials of a plan's one case."""
    folder = source_archive.place(digest)
    home = Path(f"{folder}{plan.settings.home}")
    settings, (case,) = plan.settings.but(home=str(home if home.is_dir() else folder)), plan.cases
    case = dataclasses.replace(
        case,
        subject=source_archive.moved_subject(case.subject, folder),
        extenders={f"{folder}{path}": name for path, name in case.extenders.items()},
    )
    here = dataclasses.replace(plan, work=dataclasses.replace(plan.work, settings=settings))
    return list(local.measure(here, case, here.columns, launcher, seed))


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
