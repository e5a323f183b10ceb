"""A case's inputs and expected outputs: made by a worker, or found in the cache."""

import contextlib
import dataclasses
import os
import shutil
import sys
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

from npbench import cache
from npbench.measure import cached_results
from npbench.measure.launch import Launcher
from npbench.records import BenchmarkSpec, Job, Outcome

# Larger ones would push compiled code, which saves far more time for its size, out of the cache.
MAX_BYTES = 2**29


@contextlib.contextmanager
def prepared(job: Job, launcher: Launcher, reuse: bool) -> Iterator[tuple[Outcome, Path]]:
    """What became of the reference job, and the folder with its files."""
    spec = job.subjects[0]
    entry = None
    if reuse and isinstance(spec, BenchmarkSpec) and not spec.script:
        entry = cache.entry(
            "reference",
            sys.executable,
            spec,
            job.parameters,
            job.dtype,
            job.threads,
            job.settings.validate,
            job.unseen,
            cached_results.variables(),
        )
        for manifest in entry.glob("*/manifest"):
            if cached_results.recall(manifest) is not None:
                yield Outcome("ok"), manifest.parent
                return
            shutil.rmtree(manifest.parent, ignore_errors=True)
    with launcher.folder() as folder:
        launcher.notify(f"{spec.name} · reference")
        began = time.time_ns()
        outcome = launcher.run(job.but(folder=str(folder)))
        read = cached_results.signatures(outcome.details.get("files", ()))
        yield outcome, folder
        if (
            entry
            and outcome.status == "ok"
            and not outcome.details["escaped"]
            and cached_results.settled(read, began)
            and sum(file.stat().st_size for file in folder.iterdir()) <= MAX_BYTES
        ):
            with contextlib.suppress(OSError):  # A full cache disk costs only time.
                _keep(folder, entry / uuid.uuid4().hex, read)


def failure(reference: Outcome) -> Outcome:
    """What becomes of the cells of a case whose reference job did not succeed."""
    if reference.status == "unsupported":  # in this dtype
        return reference
    return dataclasses.replace(reference, reason=f"the reference failed: {reference.reason}")


def _keep(folder: Path, place: Path, read: cached_results.Signatures) -> None:
    shutil.copytree(folder, place)
    for file in place.iterdir():
        with file.open("rb") as stream:
            os.fsync(stream.fileno())  # Now, and not in the background while the next case is timed.
    cached_results.note(place / "manifest", read | cached_results.signatures(map(str, place.iterdir())), {})
