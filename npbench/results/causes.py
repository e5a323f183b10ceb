"""What lies between two runs of a cell: the commits, and what changed in the environment."""

import functools
import json
import re
from datetime import UTC, datetime
from typing import Any

from npbench.results.store.history_rows import Measured

_HARDWARE = ("cpu", "architecture", "cores", "memory_gib", "os")


def between(earlier: Measured, later: Measured) -> dict[str, Any]:
    old, new = earlier.cell, later.cell
    changes = []
    if old["digest"] != new["digest"] or old["parameters"] != new["parameters"]:
        changes.append("the reference or its parameters changed")
    elif new["variant"] and old["source"] != new["source"]:
        changes.append("the port changed")
    before, after = environment(earlier), environment(later)
    changes += [
        f"{name} {before.get(name) or 'none'} → {after.get(name) or 'none'}"
        for name in before | after
        if (before.get(name) or None) != (after.get(name) or None)
    ]
    commits = earlier.place["git_commit"], later.place["git_commit"]
    first, last = map(short_commit, commits)
    return {
        "base_run": earlier.place["id"],
        "base_commit": commits[0],
        "run": later.place["id"],
        "commit": commits[1],
        "time": moment(later.place["started"]),
        "commits": first if first == last else f"{first or '?'}..{last or '?'}",
        "changes": changes,
    }


def short_commit(commit: str | None) -> str:
    name, dash, dirty = (commit or "").partition("-")
    return name[:10] + dash + dirty


@functools.lru_cache(maxsize=2**16)
def moment(started: float) -> str:
    return datetime.fromtimestamp(started, UTC).isoformat(timespec="seconds")


def environment(measured: Measured) -> dict[str, Any]:
    """What may bear on its time, likeliest first. Not the host's name: CI runners get a new one each time."""
    place, framework = measured.place, measured.cell["framework"]
    found = {framework: None} | _flattened(framework, place["numpy"], place["hardware"], place["environment"])
    return found | {framework: measured.cell["version"] or found[framework]}


@functools.lru_cache(maxsize=1024)
def _flattened(framework: str, numpy: str, hardware_json: str, software_json: str) -> dict[str, Any]:
    hardware, software = json.loads(hardware_json), json.loads(software_json)
    software |= software.get("interpreters", {}).get(framework, {})
    pools = {f"{pool.get('internal_api')} {pool.get('version')}" for pool in software.get("blas", ())}
    packages = software.get("packages", {})
    return (
        {"image": software.get("image", {}).get("digest", "")[:19]}
        | {"numpy": numpy, "python": software.get("python"), "BLAS": ", ".join(sorted(pools))}
        | {name: hardware.get(name) for name in _HARDWARE}
        | {"gpus": ", ".join(hardware.get("gpus", ())), "npbench": software.get("npbench")}
        | software.get("variables", {})
        | {re.sub(r"[-_.]+", "-", name).lower(): version for name, version in packages.items()}
    )
