"""Each cell over the runs: its points, its steps, and the regressions that are still open.

Everything here is plain JSON. A series has `COLUMNS`, of which three are lists:

- `points`, oldest first: run, label, time, commit, version, status, reason, median_s and work. `work` counts the
  series' different references and parameters from 0. Only points of the same work may be compared or joined by a line.
- `steps`: index (of the first point at the new level), work, before_s, after_s, ratio, pending, and a cause.
- `regressions`: series, kind (`slower`, `failing` or `pending`), index, before_s, after_s, ratio, reason, and a cause.

A cause is base_run and base_commit (the last surely before), run, commit and time (the first surely after),
`commits` (that range in words) and `changes` (what else differs between the two, as short texts).
"""

import functools
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from operator import itemgetter
from typing import Any

from npbench.records import TIMED
from npbench.reports import words
from npbench.reports.cells import Summary
from npbench.reports.changes import scores
from npbench.stats.steps import THRESHOLD, find_steps
from npbench.store.rows import Row

Series = dict[str, Any]
Places = Mapping[tuple[str, str], Row]

_FAMILY = ("machine", "suite", "benchmark", "preset", "overrides", "threads", "mode", "framework")
_IDENTITY = (*_FAMILY, "variant", "origin")
COLUMNS = ("name", *_IDENTITY, "status", "median_s", "points", "steps", "regressions")
_KINDS = ("failing", "slower", "pending")
_family = itemgetter(*_FAMILY)


def build(cells: Iterable[Summary], places: Places, threshold: float = THRESHOLD) -> list[Series]:
    """The series that were ever timed, by name. `cells` come from `summarise`, and `places` from `rows.places`."""
    named: dict[str, list[Summary]] = {}
    for members in _grouped(cells):
        first = members[0]
        architecture = _environment(places[first["run"], first["host"]]).get("architecture", "")
        # The older series keeps the short name, so that no later run renames it.
        name = _name(first, architecture)
        named[f"{name}, {first['origin']} in {first['suite']}" if name in named else name] = members
    return [_series(name, named[name], places, threshold) for name in sorted(named)]


def open_regressions(found: Iterable[Series]) -> list[dict[str, Any]]:
    """Failures first, then the largest slowdowns, then what is pending."""
    return sorted(
        (regression for series in found for regression in series["regressions"]),
        key=lambda regression: (_KINDS.index(regression["kind"]), -(regression["ratio"] or 0)),
    )


def short_commit(commit: str | None) -> str:
    name, dash, dirty = (commit or "").partition("-")
    return name[:10] + dash + dirty


def _grouped(cells: Iterable[Summary]) -> list[list[Summary]]:
    """Each series' cells from its first timed one on, in the order in which the series began."""
    families: dict[tuple[Any, ...], dict[tuple[str, str], list[Summary]]] = defaultdict(dict)
    groups = []
    for cell in cells:
        if cell["mode"] == "traced":
            continue
        family = families[_family(cell), scores(cell)]
        if (port := (cell["variant"], cell["origin"])) in family:
            members = family[port]
            if members[-1]["run"] == cell["run"] and not members[-1]["variant"]:
                members.pop()
            members.append(cell)
        elif cell["status"] in TIMED:
            groups.append(family.setdefault(port, [cell]))
        elif not cell["variant"]:  # It speaks for the variants that could not even be listed.
            for (_, origin), members in family.items():
                if cell["origin"] in ("", origin) and members[-1]["run"] != cell["run"]:
                    members.append(cell)
    return groups


def _name(cell: Summary, architecture: str) -> str:
    mode = "accuracy" if scores(cell) else "latency" if cell["mode"] == "latency" else ""
    case = ", ".join(filter(None, (cell["preset"], cell["overrides"], mode)))
    threads = f", {words.count(cell['threads'], 'thread')}" if cell["threads"] else ""
    where = f"{cell['machine']} ({architecture.replace('_', '-')})" if architecture else cell["machine"]
    return f"{cell['benchmark']} [{case}] {words.port(cell)}{threads} @ {where}"


def _series(name: str, cells: list[Summary], places: Places, threshold: float) -> Series:
    works: list[tuple[str, dict[str, Any]]] = []
    points, validated = [], defaultdict(list)
    for index, cell in enumerate(cells):
        if (work := (cell["digest"], cell["parameters"])) not in works:
            works.append(work)
        points.append(_point(cell, places[cell["run"], ""]["git_commit"], works.index(work)))
        if cell["status"] == "ok" and cell["median_s"] and not scores(cell):
            validated[points[-1]["work"]].append(index)

    steps = [
        {"index": indices[step.index], "work": number, "pending": step.pending}
        | {"before_s": step.before, "after_s": step.after, "ratio": step.after / step.before}
        | _cause(cells[indices[step.earliest - 1]], cells[indices[step.latest]], places)
        for number, indices in validated.items()
        for step in find_steps([cells[index]["median_s"] for index in indices], threshold)
    ]
    steps.sort(key=itemgetter("index"))
    current = [step for step in steps if step["work"] == points[-1]["work"]]
    regressions = [{"series": name} | one for one in _failing(cells, places) + _slower(current, threshold)]
    return (
        {"name": name}
        | {column: cells[0][column] for column in _IDENTITY}
        | {"status": cells[-1]["status"], "median_s": cells[-1]["median_s"]}
        | {"points": points, "steps": steps, "regressions": regressions}
    )


def _point(cell: Summary, commit: str | None, work: int) -> dict[str, Any]:
    return {
        "run": cell["run"],
        "label": cell["label"],
        "time": cell["time"],
        "commit": commit,
        "version": cell["version"],
        "status": cell["status"],
        "reason": cell["reason"],
        "median_s": cell["median_s"],
        "work": work,
    }


def _slower(steps: list[dict[str, Any]], threshold: float) -> list[dict[str, Any]]:
    """The steps up from which no later, confirmed level has come back."""
    found = []
    for place, step in enumerate(steps):
        since = [step, *(later for later in steps[place + 1 :] if not later["pending"])]
        if min(later["after_s"] for later in since) > step["before_s"] * (1 + threshold):
            values = {name: value for name, value in step.items() if name not in ("work", "pending")}
            found.append({"kind": "pending" if step["pending"] else "slower", "reason": ""} | values)
    return found


def _failing(cells: list[Summary], places: Places) -> list[dict[str, Any]]:
    last = cells[-1]
    if last["status"] in TIMED:
        return []
    good = max(index for index, cell in enumerate(cells) if cell["status"] in TIMED)
    return [
        {"kind": "failing", "reason": f"{last['status']}: {last['reason']}", "index": good + 1}
        | {"before_s": cells[good]["median_s"], "after_s": None, "ratio": None}
        | _cause(cells[good], cells[good + 1], places)
    ]


def _cause(old: Summary, new: Summary, places: Places) -> dict[str, Any]:
    then, now = (places[cell["run"], cell["host"]] for cell in (old, new))
    changes = []
    if old["digest"] != new["digest"] or old["parameters"] != new["parameters"]:
        changes.append("the reference or its parameters changed")
    elif new["variant"] and old["source"] != new["source"]:
        changes.append("the port changed")
    before, after = (
        {cell["framework"]: cell["version"]} | _environment(place) | {cell["framework"]: cell["version"]}
        for cell, place in ((old, then), (new, now))
    )
    changes += [
        f"{name} {before.get(name) or 'none'} → {after.get(name) or 'none'}"
        for name in before | after
        if before.get(name) != after.get(name)
    ]
    ends = [short_commit(place["git_commit"]) for place in (then, now)]
    return {
        "base_run": old["run"],
        "base_commit": then["git_commit"],
        "run": new["run"],
        "commit": now["git_commit"],
        "time": new["time"],
        "commits": "..".join(end or "?" for end in ends) if ends[0] != ends[1] else ends[0],
        "changes": changes,
    }


def _environment(place: Row) -> dict[str, Any]:
    return _flattened(place["numpy"], place["hardware"], place["environment"])


@functools.lru_cache(maxsize=1024)
def _flattened(numpy: str, hardware_json: str | None, software_json: str | None) -> dict[str, Any]:
    """What may bear on a time, likeliest first. Not the host's name: CI runners get a new one each time."""
    hardware, software = (json.loads(text or "{}") for text in (hardware_json, software_json))
    pools = {f"{pool.get('internal_api')} {pool.get('version')}" for pool in software.get("blas", ())}
    return (
        {"numpy": numpy, "python": software.get("python"), "BLAS": ", ".join(sorted(pools))}
        | {name: hardware.get(name, "") for name in ("cpu", "architecture", "cores", "memory_gib", "os")}
        | {"gpus": ", ".join(hardware.get("gpus", ())), "npbench": software.get("npbench")}
        | {name: version for name, version in software.get("packages", {}).items() if name != "numpy"}
    )
