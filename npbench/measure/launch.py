"""Starting workers, and leaving nothing of them behind."""

import contextlib
import dataclasses
import functools
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Self

import psutil

from npbench import cache, machine, redaction
from npbench.errors import Unavailable, UsageError
from npbench.locks import locked
from npbench.measure import images
from npbench.measure.containers import Contained
from npbench.measure.watch import Crowd, watch
from npbench.measure.worker.channel import Channel
from npbench.measure.worker.outside import BOOT
from npbench.records import TIMED, Job, Outcome
from npbench.suites import environments

# As the system says it, as NumPy does, and as a mapped file does.
_NO_ROOM = re.compile(
    r"No space left on device|requested and \d+ written|Not enough free space|died of SIGBUS"
)
_FULL_BYTES = 2**26  # A compiler removes what it had written before it failed.
_THREAD_VARIABLES = (
    "NPBENCH_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
)
Started = Callable[[int, Channel], None]  # hears of a worker's process id


class Launcher:
    """Runs jobs in fresh processes, under one scratch folder that does not outlive this process."""

    def __init__(self, notify: Callable[[str], None] = lambda text: None) -> None:
        try:
            cache.root().mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=cache.root()).close()
        except OSError as error:
            raise UsageError(
                f"{cache.root()}: {error.strerror}; set NPBENCH_CACHE to a folder for the cache"
            ) from None
        self.notify = notify
        with _needing_room():
            self.scratch = Path(tempfile.mkdtemp(prefix="npbench-"))
        self.stopped = threading.Event()
        self._image = functools.cache(images.find)  # A tag may move while we run.
        self._janitor = _when_we_are_gone('rm -rf -- "$0"', str(self.scratch))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stopped.set()
        self._janitor.communicate(b"\n")

    @contextlib.contextmanager
    def folder(self) -> Iterator[Path]:
        with _needing_room():
            made = tempfile.TemporaryDirectory(dir=self.scratch, ignore_cleanup_errors=True)
        with made as path:
            yield Path(path)

    def run(self, job: Job, started: Started | None = None) -> Outcome:
        python = interpreter(job)
        try:
            image = self._image(*named) if (named := named_image(job)) else None
        except Unavailable as error:
            return Outcome("unavailable", str(error))
        if image is None and shutil.which(python) is None:
            return Outcome("unavailable", f'the descriptor\'s "python", {python}, is not an executable file')
        with self.folder() as scratch, contextlib.nullcontext() if job.paired else self.turn(job.timed):
            with _needing_room():
                channel = Channel(scratch)
                channel.send_job(job)
                channel.begin("starting", job.limits.load_s)
                (scratch / "cwd").mkdir()
            environment = _environment(job, python, scratch)
            crowd, tell = Crowd(job.threads), functools.partial(self._tell, job)
            # It leads the worker's process group, so that even `kill -9` of this process takes all of it along.
            guard = _when_we_are_gone("kill -s KILL 0")
            try:
                worker = (functools.partial(Contained, image, job, scratch) if image else subprocess.Popen)(
                    [python, "-P", str(BOOT), str(scratch), *map(str, _cores(job))],
                    cwd=scratch / "cwd",
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    process_group=guard.pid,
                )
                with worker:
                    try:
                        if started:
                            started(worker.pid, channel)
                        outcome = _blaming_a_full_disk(watch(worker, channel, job, self.stopped, tell))
                        return dataclasses.replace(
                            outcome,
                            reason=redaction.message(outcome.reason, environment),
                            output=redaction.message(outcome.output, environment),
                            crowding=crowd.cores(worker) if job.timed and not job.paired else None,
                        )
                    finally:
                        _kill(worker)
            finally:
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(guard.pid, signal.SIGKILL)
                guard.communicate()

    def _tell(self, job: Job, phase: str) -> None:
        port = "/".join(one.name for one in (job.framework, job.variant) if one is not None)
        self.notify(f"{' · '.join(filter(None, [*(one.name for one in job.subjects[:1]), port]))}: {phase}")

    def turn(self, alone: bool) -> contextlib.AbstractContextManager[None]:
        """Among all runs on this machine, a worker that times, or a pair of them, has it to itself."""
        path = Path(tempfile.gettempdir(), "npbench-turn")
        with _needing_room():
            path.mkdir(exist_ok=True)  # A folder, because every user can open and lock it.
        return locked(path, not alone, lambda: self.notify("waiting for another npbench on this machine"))


@contextlib.contextmanager
def _needing_room() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        folder = tempfile.tempdir or os.environ.get("TMPDIR", "/tmp")
        raise UsageError(
            f"{folder}: {error.strerror}; make room there, or set TMPDIR to another folder"
        ) from None


def _blaming_a_full_disk(outcome: Outcome) -> Outcome:
    """Whatever a worker was doing when it found no room, the cause is neither its port nor its framework."""
    if outcome.status in TIMED or not _NO_ROOM.search(outcome.reason + outcome.output):
        return outcome
    folders = {"TMPDIR": tempfile.gettempdir(), "NPBENCH_CACHE": str(cache.root())}
    free = {name: shutil.disk_usage(folder).free for name, folder in folders.items()}
    variable = min(free, key=free.__getitem__)
    if free[variable] > _FULL_BYTES:
        return outcome
    reason = f"{folders[variable]} is full; make room there, or set {variable} to another folder"
    return dataclasses.replace(outcome, status="error", reason=reason)


def _when_we_are_gone(command: str, *arguments: str) -> "subprocess.Popen[bytes]":
    """A shell that runs `command` when told, or when its input closes, as it does however this process ends."""
    # The system hangs up on a group whose parent dies while a member is stopped.
    return subprocess.Popen(
        ["sh", "-c", f"trap '' HUP; read _; {command}", *arguments], stdin=subprocess.PIPE, process_group=0
    )


def _kill(worker: "subprocess.Popen[bytes]") -> None:
    if isinstance(worker, Contained):
        worker.end()
    if worker.poll() is None:
        with contextlib.suppress(psutil.Error):
            for child in psutil.Process(worker.pid).children(recursive=True):  # They may have left the group.
                with contextlib.suppress(psutil.Error):
                    child.kill()
        worker.kill()


def interpreter(job: Job) -> str:
    if job.framework is not None and job.settings.python is not None:
        return job.settings.python
    return sys.executable if job.framework is None else environments.interpreter(job.framework)


def named_image(job: Job) -> tuple[str, str] | None:
    """With its suite's folder. An interpreter that a gate names takes its place."""
    if job.framework is None or job.settings.python is not None or "image" not in job.framework.info:
        return None
    return job.framework.info["image"], job.framework.root


def _environment(job: Job, python: str, scratch: Path) -> dict[str, str]:
    environment = dict(machine.environ(), NPBENCH_SCRATCH=str(scratch), PYTHONUNBUFFERED="1")
    environment["NPBENCH_CACHE"] = str(scratch / "cache" if job.settings.cold else cache.root())
    environment |= dict.fromkeys(_THREAD_VARIABLES, str(job.threads))
    # As if its environment were activated: DaCe needs the CMake that pip put there, not an older one.
    tools = os.path.dirname(shutil.which(python) or python)
    environment["PATH"] = os.pathsep.join([tools, environment.get("PATH", os.defpath)])
    if paths := environment.get("PYTHONPATH"):  # The worker starts in another folder.
        environment["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, paths.split(os.pathsep)))
    return environment | (job.framework.info.get("env", {}) if job.framework else {})


def _cores(job: Job) -> list[int]:
    """The cores to confine a worker to: some frameworks obey no thread limit but this."""
    if not job.timed or not hasattr(os, "sched_getaffinity"):
        return []
    if not job.settings.cores and job.threads >= machine.usable_cores():
        return []
    return machine.spread(job.settings.cores or sorted(os.sched_getaffinity(0)))[: job.threads]
