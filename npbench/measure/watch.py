"""Watching a running worker: its time, its memory, its output and the machine around it."""

import contextlib
import dataclasses
import os
import select
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from typing import IO

import psutil

from npbench import machine
from npbench.measure.containers import Contained
from npbench.measure.worker.channel import Channel
from npbench.records import Job, Outcome

OUTPUT_BYTES = 16_384
_POLL_S, _TELL_EVERY_S = 0.05, 5


def watch(
    worker: "subprocess.Popen[bytes]",
    channel: Channel,
    job: Job,
    stopped: threading.Event,
    notify: Callable[[str], None],
) -> Outcome:
    """Wait for the worker's outcome, or for a reason to kill it. `notify` hears of a phase that lasts."""
    assert worker.stdout is not None
    output, process = _Tail(worker.stdout), psutil.Process(worker.pid)
    allowed = min(job.limits.memory_bytes or sys.maxsize, machine.memory_bytes() * 9 // 10)
    verdict = None
    beat, waited, then, told = channel.beat(), 0.0, time.monotonic(), 0
    while verdict is None and worker.poll() is None:
        if stopped.is_set():
            raise KeyboardInterrupt
        if not output.read(_POLL_S):
            with contextlib.suppress(subprocess.TimeoutExpired):
                worker.wait(_POLL_S)
        now, latest = time.monotonic(), channel.beat()
        # A long gap means that we were suspended, and perhaps the worker with us.
        waited = waited + min(now - then, 1.0) if latest == beat else 0.0
        beat, then = latest, now
        count, limit, phase = beat
        if isinstance(worker, Contained) and count > 1:
            process = worker.inner()
        if (due := int(waited // _TELL_EVERY_S)) > told and "timed call" not in phase:
            notify(f"{phase}, for {waited:.0f} s so far")
        told = due
        if waited > limit:
            flag = "-t" if phase.startswith("running") else "--compile-timeout"
            verdict = Outcome("timeout", f"killed after {limit:g} s of {phase}; {flag} raises the limit")
        elif shortage := _memory_shortage(process, allowed):
            verdict = Outcome(
                "crashed", f"out of memory: killed while {phase}, {shortage}; use a smaller size"
            )
    output.read(0)
    phase = phase if verdict else channel.beat()[2]
    outcome = verdict or channel.outcome() or _death(worker, phase, output.text())
    if isinstance(worker, Contained):
        worker.end()
        outcome = worker.stamped(outcome)
    if outcome.status == "ok":
        return outcome
    return dataclasses.replace(outcome, output=output.text(), phase=phase)


class Crowd:
    """How much other programs compete with a worker that starts now and may use `threads` cores."""

    def __init__(self, threads: int) -> None:
        self.spare = max((os.cpu_count() or 1) - threads, 0)
        self.start, self.others = time.monotonic(), self._others()

    def cores(self, worker: "subprocess.Popen[bytes] | None" = None) -> float:
        """To be asked once the worker has been waited for, when its CPU time counts as ours."""
        if isinstance(worker, Contained):  # Its time never does.
            return max(worker.report().get("others", 0.0) - self.spare, 0.0)
        return max((self._others() - self.others) / (time.monotonic() - self.start) - self.spare, 0.0)

    @staticmethod
    def _others() -> float:
        system = psutil.cpu_times()
        return system.user + system.nice + system.system + getattr(system, "steal", 0) - sum(os.times()[:4])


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


def _death(worker: "subprocess.Popen[bytes]", phase: str, output: str) -> Outcome:
    code = worker.returncode
    if isinstance(worker, Contained):
        if phase == "starting":
            return worker.failure_to_start(output)
        code = worker.report().get("code", code)
    if code >= 0:
        return Outcome("crashed", f"the process exited with code {code} while {phase}")
    name = signal.Signals(-code).name if -code in set(signal.Signals) else f"signal {-code}"
    hint = "; the system may have run out of memory" if -code == signal.SIGKILL else ""
    return Outcome("crashed", f"the process died of {name} ({signal.strsignal(-code)}) while {phase}{hint}")
