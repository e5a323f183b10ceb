"""A case's inputs and expected outputs: made by a worker, or found in the cache."""

import contextlib
import json
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path

from npbench import cache
from npbench.records import Job, Outcome
from npbench.runner.launch import Launcher

# Larger ones would push compiled code, which saves far more time for its size, out of the cache.
MAX_BYTES = 2**27
_SHELL_STATE = ("_", "PWD", "OLDPWD", "SHLVL")


@contextlib.contextmanager
def prepared(job: Job, launcher: Launcher, reuse: bool) -> Iterator[tuple[Outcome, Path]]:
    """What became of the reference job, and the folder with its files."""
    spec = job.benchmarks[0]
    entry = None
    if reuse and not spec.script:
        environment = sorted(item for item in os.environ.items() if item[0] not in _SHELL_STATE)
        entry = cache.folder("reference", spec, job.parameters, job.threads, job.validate, environment)
        for manifest in entry.glob("*/manifest"):
            if _is_current(manifest):
                yield Outcome("ok"), manifest.parent
                return
            shutil.rmtree(manifest.parent, ignore_errors=True)
    with launcher.folder() as folder:
        launcher.notify(f"{spec.name} · reference")
        outcome = launcher.run(job.but(kind="reference", folder=str(folder)))
        read = _signatures(outcome.details.get("files", ()))
        yield outcome, folder
        if (
            entry
            and outcome.status == "ok"
            and sum(file.stat().st_size for file in folder.iterdir()) <= MAX_BYTES
        ):
            with contextlib.suppress(OSError):  # A full cache disk costs only time.
                _keep(folder, entry / uuid.uuid4().hex, read)


def _signatures(files: Iterable[str]) -> dict[str, list[int] | None]:
    """What changes whenever a file does; None for one that is absent."""
    found: dict[str, list[int] | None] = dict.fromkeys(files)
    for file in found:
        with contextlib.suppress(OSError):
            status = os.stat(file)
            found[file] = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    return found


def _is_current(manifest: Path) -> bool:
    try:
        recorded = json.loads(manifest.read_bytes())
    except (OSError, ValueError):
        return False
    return recorded == _signatures(recorded)


def _keep(folder: Path, place: Path, read: dict[str, list[int] | None]) -> None:
    shutil.copytree(folder, place)
    for file in place.iterdir():
        with file.open("rb") as stream:
            os.fsync(stream.fileno())  # Now, and not in the background while the next case is timed.
    (place / "draft").write_text(json.dumps(read | _signatures(map(str, place.iterdir()))), encoding="utf-8")
    (place / "draft").replace(place / "manifest")
