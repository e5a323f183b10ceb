"""A worker in a container: what it sees of this machine, and how it is watched and ended."""

import contextlib
import dataclasses
import getpass
import json
import os
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import psutil

from npbench import cache, redaction
from npbench.measure import images
from npbench.measure.images import Image
from npbench.measure.worker import keeper, outside
from npbench.records import BenchmarkSpec, Job, Outcome

_PACKAGE = outside.BOOT.parents[2]
_ENDING_S = 30
# These name this machine's compilers and libraries.
_OF_THIS_MACHINE = ("CC", "CXX", "CFLAGS", "CXXFLAGS", "LDFLAGS", "LD_PRELOAD")


def portable(variables: Mapping[str, str]) -> dict[str, str]:
    """Those of the variables that affect speed which mean the same in any image."""
    found = redaction.speed_variables(variables)
    return {
        name: value
        for name, value in found.items()
        if name not in _OF_THIS_MACHINE and not (name.startswith("DACE_") and "/" in value)
    }


class Contained(subprocess.Popen[bytes]):
    """The runtime's client, made from what would start the worker on this machine."""

    def __init__(
        self,
        image: Image,
        job: Job,
        scratch: Path,
        command: Sequence[str],
        env: dict[str, str],
        **options: Any,
    ) -> None:
        assert job.framework is not None
        self.image, self.scratch, self._worker = image, scratch, list(command[1:4])
        self._inner: psutil.Process | None = None
        # Compiled code must not pass between images, whose compilers and libraries differ. Weights may.
        own = not (job.settings.cold or job.models)
        its_cache = cache.entry("images", image.digest) if own else Path(env["NPBENCH_CACHE"])
        for folder in (its_cache, scratch / "home", scratch / "tmp"):
            folder.mkdir(exist_ok=True)
        mounts = _mounts(job, env) | dict.fromkeys([scratch, its_cache, *_case_folders(job)], True)
        # A container does not inherit the cores that we are confined to.
        cores = command[4:] or map(str, sorted(os.sched_getaffinity(0)))
        orders = {
            "arguments": [*self._worker, *cores],
            "mounts": list(map(str, mounts)),
            "env": _variables(job, env, scratch) | {"NPBENCH_CACHE": str(its_cache)},
        }
        (scratch / keeper.ORDERS).write_text(json.dumps(orders), encoding="utf-8")
        self._lifeline, requests = (_pipe(scratch / name) for name in (keeper.LIFELINE, "requests"))
        self._requests = open(os.dup(requests.fileno()), "wb", buffering=0)
        threading.Thread(target=_serve, args=(requests, env, options["process_group"]), daemon=True).start()
        program = [command[0], "-I", str(outside.BOOT.with_name("keeper.py")), str(scratch)]
        gpu = job.framework.info.get("arch") == "gpu" or job.framework.info.get("gpu") is not None
        # The descriptor's variables are for the worker, and not for the runtime.
        super().__init__(image.command(program, mounts, gpu), **options)

    def inner(self) -> psutil.Process:
        """The worker's process, once it has started. It is no descendant of ours."""
        if self._inner is None:
            listed = psutil.process_iter(["cmdline"])
            same = (one for one in listed if (one.info["cmdline"] or [])[1:4] == self._worker)
            self._inner = next(same, None) or psutil.Process(self.pid)
        return self._inner

    def end(self) -> None:
        """Have the container end and be removed, so that it disturbs no later worker."""
        if not self._lifeline.closed:
            self._lifeline.close()
            with self._requests, contextlib.suppress(BrokenPipeError):
                self._requests.write(b"\n")
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.communicate(timeout=_ENDING_S)

    def report(self) -> dict[str, Any]:
        """The worker's exit `code`, and how many cores `others` kept busy. Empty if the container failed."""
        try:
            return json.loads((self.scratch / keeper.REPORT).read_bytes())
        except (OSError, ValueError):
            return {}

    def failure_to_start(self, output: str) -> Outcome:
        cause = images.last_line(output)
        return Outcome(
            "unavailable", f"{self.image.runtime} cannot start Python in {self.image.name}: {cause}"
        )

    def stamped(self, outcome: Outcome) -> Outcome:
        if "interpreter" in outcome.details:
            outcome.details["interpreter"]["image"] = self.image.record()
        stamp = {"image": self.image.name, "image_digest": self.image.digest}
        return dataclasses.replace(outcome, settings=outcome.settings | stamp)


def _pipe(path: Path) -> Any:
    """Open at both ends, so that opening waits for nobody."""
    os.mkfifo(path)
    return open(path, "r+b", buffering=0)


def _serve(requests: Any, env: dict[str, str], group: int) -> None:
    """Start the workers that the contained one asks for, until an empty line."""
    with requests, contextlib.suppress(OSError):  # Its folder goes when it is killed.
        while scratch := os.fsdecode(requests.readline()).removesuffix("\n"):
            code = subprocess.call(
                [sys.executable, "-P", outside.BOOT, scratch],
                env=outside.one_thread(env),
                cwd=scratch,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                process_group=group,
            )
            with open(Path(scratch, outside.REPLY), "r+b", buffering=0) as reply:
                reply.write(str(code).encode())


def _variables(job: Job, env: Mapping[str, str], scratch: Path) -> dict[str, str]:
    assert job.framework is not None
    ours = ("NPBENCH_THREADS", "NPBENCH_SCRATCH", "PYTHONUNBUFFERED", "DATA_DIR")
    found = portable(env) | {name: env[name] for name in ours if name in env}
    found |= {"HOME": str(scratch / "home"), "TMPDIR": str(scratch / "tmp"), "USER": getpass.getuser()}
    return found | {outside.REQUESTS: str(scratch / "requests")} | job.framework.info.get("env", {})


def _case_folders(job: Job) -> list[Path]:
    return [Path(one.folder) for one in (job, job.base) if one is not None and one.folder]


def _mounts(job: Job, env: Mapping[str, str]) -> dict[Path, bool]:
    """What the worker reads, each under the path that it has here."""
    paths = {Path(os.path.abspath(name)) for name in _read(job, env)}
    there = {path for path in paths if path != path.parent and os.path.exists(path)}
    # Inside, a link leads nowhere unless its target is there too.
    there |= {path.resolve() for path in there}
    return {path: job.settings.save_strict for path in there if not there & set(path.parents)}


def _read(job: Job, env: Mapping[str, str]) -> Iterator[str | Path]:
    yield _PACKAGE
    yield from [job.framework.root] if job.framework else ()
    yield from (job.settings.checkout.root, *job.settings.checkout.shared) if job.settings.checkout else ()
    yield from _read(job.base, env) if job.base else ()
    for subject in job.subjects:
        yield from (subject.folder, subject.definition)
        if isinstance(subject, BenchmarkSpec):
            yield from (*subject.extensions, *[job.settings.home] * bool(subject.script))
        else:
            yield job.settings.home
            yield from (Path(subject.folder, name) for name in subject.files)
            data = subject.manifest.get("data_dir") or env.get("DATA_DIR") or "."
            yield Path(job.settings.home, os.path.expanduser(data))
