"""Starting workers, watching their time and memory, and leaving nothing of them behind."""

import contextlib
import dataclasses
import fcntl
import os
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Self

import psutil

from npbench import cache, machine
from npbench.records import Job, Outcome
from npbench.worker.channel import Channel

OUTPUT_BYTES = 16_384
_BOOT = Path(__file__).resolve().parent.parent / "worker" / "boot.py"
_POLL_S = 0.05
_THREAD_VARIABLES = (
    "NPBENCH_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
)


class Launcher:
    """Runs jobs in fresh processes, under one scratch folder that does not outlive this process."""

    def __init__(self, notify: Callable[[str], None] = lambda text: None) -> None:
        self.notify = notify
        self.scratch = Path(tempfile.mkdtemp(prefix="npbench-"))
        self.stopped = threading.Event()
        self._janitor = _when_we_are_gone('rm -rf -- "$0"', str(self.scratch))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stopped.set()
        self._janitor.communicate(b"\n")

    @contextlib.contextmanager
    def folder(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self.scratch, ignore_cleanup_errors=True) as path:
            yield Path(path)

    def run(self, job: Job) -> Outcome:
        python = _interpreter(job)
        if shutil.which(python) is None:
            return Outcome("unavailable", f'the descriptor\'s "python", {python}, is not an executable file')
        with self.folder() as scratch, self._turn(job.timed):
            channel = Channel(scratch)
            channel.send_job(job)
            channel.begin("starting", job.limits.load_s)
            (scratch / "cwd").mkdir()
            # It leads the worker's process group, so that even `kill -9` of this process takes all of it along.
            guard = _when_we_are_gone("kill -s KILL 0")
            try:
                worker = subprocess.Popen(
                    [python, "-P", str(_BOOT), str(scratch), *map(str, _cores(job))],
                    cwd=scratch / "cwd",
                    env=_environment(job, python),
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    process_group=guard.pid,
                )
                with worker:
                    try:
                        return self._watch(worker, channel, job)
                    finally:
                        _kill(worker)
            finally:
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(guard.pid, signal.SIGKILL)
                guard.communicate()

    @contextlib.contextmanager
    def _turn(self, alone: bool) -> Iterator[None]:
        """Among all runs on this machine, a worker that times has it to itself."""
        path = Path(tempfile.gettempdir(), "npbench-turn")
        path.mkdir(exist_ok=True)  # A folder, because every user can open and lock it.
        descriptor = os.open(path, os.O_RDONLY)
        try:
            mode = fcntl.LOCK_EX if alone else fcntl.LOCK_SH
            try:
                fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
            except BlockingIOError:
                self.notify("waiting for another npbench on this machine")
                fcntl.flock(descriptor, mode)
            yield
        finally:
            os.close(descriptor)

    def _watch(self, worker: "subprocess.Popen[bytes]", channel: Channel, job: Job) -> Outcome:
        assert worker.stdout is not None
        output, process = _Tail(worker.stdout), psutil.Process(worker.pid)
        allowed = min(job.limits.memory_bytes or sys.maxsize, machine.memory_bytes() * 9 // 10)
        verdict = None
        beat, waited, then = channel.beat(), 0.0, time.monotonic()
        while verdict is None and worker.poll() is None:
            if self.stopped.is_set():
                raise KeyboardInterrupt
            if not output.read(_POLL_S):
                with contextlib.suppress(subprocess.TimeoutExpired):
                    worker.wait(_POLL_S)
            now, latest = time.monotonic(), channel.beat()
            # A long gap means that we were suspended, and perhaps the worker with us.
            waited = waited + min(now - then, 1.0) if latest == beat else 0.0
            beat, then = latest, now
            _, limit, phase = beat
            if waited > limit:
                flag = "-t" if phase.startswith("running") else "--compile-timeout"
                verdict = Outcome("timeout", f"killed after {limit:g} s of {phase}; {flag} raises the limit")
            elif shortage := _memory_shortage(process, allowed):
                verdict = Outcome(
                    "crashed", f"out of memory: killed while {phase}, {shortage}; use a smaller size"
                )
        output.read(0)
        outcome = verdict or channel.outcome() or _death(worker.returncode, channel.beat()[2])
        return outcome if outcome.status == "ok" else dataclasses.replace(outcome, output=output.text())


class _Tail:
    """The end of what a worker prints."""

    def __init__(self, pipe: IO[bytes]) -> None:
        self.pipe = pipe
        self.kept = b""

    def read(self, seconds: float) -> bool:
        """Wait a little for more; False once no more can come."""
        if not select.select([self.pipe], [], [], seconds)[0]:
            return True
        more = os.read(self.pipe.fileno(), 2**20)
        self.kept = (self.kept + more)[-OUTPUT_BYTES:]
        return bool(more)

    def text(self) -> str:
        return self.kept.decode(errors="replace")


def _when_we_are_gone(command: str, *arguments: str) -> "subprocess.Popen[bytes]":
    """A shell that runs `command` when told, or when its input closes, as it does however this process ends."""
    return subprocess.Popen(
        ["sh", "-c", f"read _; {command}", *arguments], stdin=subprocess.PIPE, process_group=0
    )


def _kill(worker: "subprocess.Popen[bytes]") -> None:
    if worker.poll() is None:
        with contextlib.suppress(psutil.Error):
            for child in psutil.Process(worker.pid).children(recursive=True):  # They may have left the group.
                with contextlib.suppress(psutil.Error):
                    child.kill()
        worker.kill()


def _interpreter(job: Job) -> str:
    if job.framework is None or "python" not in job.framework.info:
        return sys.executable
    python = os.path.expanduser(job.framework.info["python"])
    return os.path.join(job.framework.root, python) if os.sep in python else python


def _environment(job: Job, python: str) -> dict[str, str]:
    environment = dict(os.environ, NPBENCH_CACHE=str(cache.root()), PYTHONUNBUFFERED="1")
    environment |= dict.fromkeys(_THREAD_VARIABLES, str(job.threads))
    # The CMake and Ninja that pip installed are there, whether or not the environment is activated.
    tools = os.path.dirname(shutil.which(python) or python)
    environment["PATH"] = os.pathsep.join([environment.get("PATH", os.defpath), tools])
    if paths := environment.get("PYTHONPATH"):  # The worker starts in another folder.
        environment["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, paths.split(os.pathsep)))
    return environment | (job.framework.info.get("env", {}) if job.framework else {})


def _cores(job: Job) -> list[int]:
    """The cores to confine a worker to: some frameworks obey no thread limit but this."""
    if not job.timed or job.threads >= machine.usable_cores() or not hasattr(os, "sched_getaffinity"):
        return []
    return sorted(os.sched_getaffinity(0))[: job.threads]


def _memory_shortage(process: psutil.Process, allowed: int) -> str | None:
    try:
        info = process.memory_info()
    except psutil.Error:  # It has just ended.
        return None
    used = info.rss - getattr(info, "shared", 0)  # Mapped files can be dropped.
    if used > allowed:
        return f"using {used / 2**30:.1f} GiB where {allowed / 2**30:.1f} GiB are allowed"
    system = psutil.virtual_memory()
    if system.available < min(system.total // 32, 2**30):
        return f"using {used / 2**30:.1f} GiB with {system.available / 2**30:.1f} GiB left on the machine"
    return None


def _death(code: int, phase: str) -> Outcome:
    if code >= 0:
        return Outcome("crashed", f"the process exited with code {code} while {phase}")
    name = signal.Signals(-code).name if -code in set(signal.Signals) else f"signal {-code}"
    hint = "; the system may have run out of memory" if -code == signal.SIGKILL else ""
    return Outcome("crashed", f"the process died of {name} ({signal.strsignal(-code)}) while {phase}{hint}")
