"""A machine's roofs: its peak rates and its bandwidth at each level of memory. They are measured once and kept."""

import contextlib
import functools
import json
import time
import weakref
from collections import Counter
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypedDict

from npbench import cache, files, machine
from npbench.measure.launch import Launcher
from npbench.records import Job, Limits, RunSettings
from npbench.results.summaries import CROWDED_CORES

_METHOD = 1  # Raise it when the probes change.
_TRUSTED_S = 24 * 3600
_MOST_TRIES = 3  # in one run, for one thread limit
_tries: weakref.WeakKeyDictionary[Launcher, Counter[Path]] = weakref.WeakKeyDictionary()


class Level(TypedDict):
    name: str
    bytes: int  # what it holds; 0 for main memory
    read: float  # bytes a second
    total: float  # the same for reads and writes together


class Roofs(TypedDict):
    peak: dict[str, float]  # operations a second, for float64 and float32
    levels: list[Level]
    busy: bool  # whether other programs ran while they were measured


def least_time(counts: Mapping[str, Any], roofs: Roofs) -> tuple[float, str]:
    """The seconds that no call can beat, and what sets them: `compute`, or the name of a level."""
    peak = roofs["peak"]
    rates = {"8": peak["float64"]} | {str(width): peak["float32"] * 4 / width for width in (1, 2, 4)}
    times = {"compute": sum(count / rates[width] for width, count in counts["operations"].items())}
    moved, held = counts["read"] + counts["written"], 0
    for level in roofs["levels"]:
        # At best the faster levels are full of this call's data as it starts, and of what it both reads and writes.
        spared = held + min(held, moved - counts["touched"])
        times[level["name"]] = max((counts["read"] - held) / level["read"], (moved - spared) / level["total"])
        held += level["bytes"]
    bound = max(times, key=times.__getitem__)
    return times[bound], bound


def find(launcher: Launcher, job: Job, is_quiet: bool, doubted: bool = False) -> Roofs | str:
    """Those for a job's threads, or why there are none.

    Roofs from a busy machine serve only until it `is_quiet`. A neighbour on the same host lowers even the others
    unseen, so those are measured again once they are old or `doubted`, and the higher of each rate is kept.
    """
    path, tries = _place(launcher, job), _tries.setdefault(launcher, Counter())
    known = _recalled(path)
    is_due = known is None or (
        is_quiet and (known["busy"] or (not tries[path] and (doubted or _is_old(path))))
    )
    if not is_due or tries[path] >= _MOST_TRIES:
        return known or "measuring them failed"
    tries[path] += 1
    launcher.notify("measuring the machine's limits")
    settings = RunSettings(Limits(120, 120), job.settings.home, cores=job.settings.cores)
    outcome = launcher.run(Job("roofs", settings, job.threads, timed=True))
    if outcome.status != "ok":
        return known or outcome.reason
    busy = (outcome.crowding or 0) > CROWDED_CORES
    found = merged(known, outcome.details["busy" if busy else "quiet"] | {"busy": busy})
    with contextlib.suppress(OSError):  # A full cache disk costs only time.
        files.write(path, json.dumps(found))
    return found


def merged(old: Roofs | None, new: Roofs) -> Roofs:
    if old is None or old["busy"] != new["busy"] or len(old["levels"]) != len(new["levels"]):
        return old if old and new["busy"] and not old["busy"] else new
    levels: list[Level] = [
        {**one, "read": max(one["read"], other["read"]), "total": max(one["total"], other["total"])}
        for one, other in zip(new["levels"], old["levels"], strict=True)
    ]
    peak = {name: max(rate, old["peak"][name]) for name, rate in new["peak"].items()}
    return {"peak": peak, "levels": levels, "busy": new["busy"]}


def _place(launcher: Launcher, job: Job) -> Path:
    key = _METHOD, job.threads, job.settings.cores, machine.usable_cores(), machine.memory_bytes() >> 30
    if job.settings.cold:
        return launcher.scratch / f"roofs-{cache.digest(key)}"
    return cache.entry("roofs", key, _numpy()) / "roofs.json"


def _is_old(path: Path) -> bool:
    return time.time() - path.stat().st_mtime > _TRUSTED_S


@functools.cache
def _numpy() -> str:
    """Its BLAS sets the peak."""
    return version("numpy")


def _recalled(path: Path) -> Roofs | None:
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError, ZeroDivisionError):
        roofs: Roofs = json.loads(path.read_bytes())
        least_time({"operations": {"8": 1, "4": 1}, "read": 1, "written": 1, "touched": 1}, roofs)
        return roofs if isinstance(roofs["busy"], bool) else None
    return None
