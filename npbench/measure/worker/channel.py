"""The files through which a worker and its parent talk. Standard output is the kernel's to print on."""

import dataclasses
import json
import mmap
import pickle
import struct
from pathlib import Path

from npbench import files
from npbench.records import Job, Outcome

LOADING = "loading and compiling"  # the phase of a trial between importing the framework and the first call

_BEAT = struct.Struct("Qd64s")


class Channel:
    """A job, its outcome, and in shared memory what the worker is doing now and for how long it may."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        with open(scratch / "beat", "a+b") as file:
            # Written out, because a page that the disk has no room for would be a bus error when it is touched.
            file.write(bytes(_BEAT.size - file.tell()))
            file.flush()
            self._beat = mmap.mmap(file.fileno(), _BEAT.size)
        self.phase = ""

    def begin(self, phase: str, seconds: float) -> None:
        """Restart the parent's clock. `phase` completes "killed while ..."."""
        self.phase = phase
        self._beat[:] = _BEAT.pack(self.beat()[0] + 1, seconds, phase.encode())

    def beat(self) -> tuple[int, float, str]:
        count, seconds, phase = _BEAT.unpack(self._beat[:])
        return count, seconds, phase.rstrip(b"\0").decode(errors="replace")

    def send_job(self, job: Job) -> None:
        (self.scratch / "job").write_bytes(pickle.dumps(job, protocol=5))

    def job(self) -> Job:
        return pickle.loads((self.scratch / "job").read_bytes())

    def send_outcome(self, outcome: Outcome) -> None:
        files.write(self.scratch / "outcome", json.dumps(dataclasses.asdict(outcome), default=str))

    def outcome(self) -> Outcome | None:
        path = self.scratch / "outcome"
        return Outcome(**json.loads(path.read_bytes())) if path.exists() else None
