"""Each cell over the runs: its points, its steps, and the regressions that are still open.

Everything here is plain JSON. A series has `COLUMNS`, of which three are lists:

- `points`, oldest first: run, label, time, commit, version, status, reason, median_s and work. `work` counts the
  series' different references and parameters from 0. Only points of the same work may be compared or joined by a line.
- `steps`: index (of the first point at the new level), work, before_s, after_s, ratio, pending, and a cause.
- `regressions`: series, kind (`slower`, `failing` or `pending`), index, before_s, after_s, ratio, reason, and a cause.

A cause is base_run and base_commit (the last surely before), run, commit and time (the first surely after),
`commits` (that range in words) and `changes` (what else differs between the two, as short texts).
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from operator import itemgetter
from typing import Any

from npbench import keys
from npbench.records import TIMED, is_sound
from npbench.results import causes, words
from npbench.results.stats.steps import THRESHOLD, find_steps
from npbench.results.store.history_rows import Measured
from npbench.results.summaries import is_accuracy, removed

FAMILY = keys.CELL - keys.VARIANT
COLUMNS = ("name", *keys.CELL, "cpu", "status", "median_s", "points", "steps", "regressions")
Series = dict[str, Any]
_KINDS = ("failing", "slower", "pending")
_FEWEST_RUNS = 3  # that can confirm a step


def build(batches: Iterable[list[Measured]], threshold: float = THRESHOLD) -> list[Series]:
    """The series that were ever timed, by name, from what `timeline.read` gives."""
    found: dict[str, Series] = {}
    for batch in batches:
        gone = dict(zip(map(id, batch), removed([one.cell for one in batch]), strict=True))
        for members in _grouped(batch):
            # The older series keeps the short name, so that no later run renames it.
            if (name := _name(members[0])) in found:
                name += ", {origin} in {suite}".format_map(members[0].cell)
            found[name] = _series(name, members, threshold)
            if gone[id(members[-1])]:  # No later run could close its regressions.
                found[name] |= {"status": "removed", "median_s": None, "regressions": []}
    return [found[name] for name in sorted(found)]


def open_regressions(found: Iterable[Series]) -> list[dict[str, Any]]:
    """Failures first, then the largest slowdowns, then what is pending."""
    return sorted(
        (regression for series in found for regression in series["regressions"]),
        key=lambda regression: (_KINDS.index(regression["kind"]), -(regression["ratio"] or 0)),
    )


def state(series: Series) -> str:
    """The kind of its open regression; or else `healthy`, or why that cannot be said."""
    if found := open_regressions([series]):
        return found[0]["kind"]
    if not is_sound(series["status"], series["origin"]):
        return series["status"]
    work = series["points"][-1]["work"]
    judged = sum(
        point["work"] == work and is_sound(point["status"], series["origin"]) and bool(point["median_s"])
        for point in series["points"]
    )
    return "healthy" if judged >= _FEWEST_RUNS else "too few runs" * bool(judged)


def _grouped(batch: list[Measured]) -> list[list[Measured]]:
    """Each series' cells from its first timed one on, in the order in which the series began."""
    families: dict[tuple[Any, ...], dict[tuple[str, ...], list[Measured]]] = defaultdict(dict)
    groups = []
    for measured in batch:
        cell, place, trials = measured
        if cell["mode"] == "traced":
            continue
        family = families[FAMILY.of(cell), is_accuracy(cell)]
        if (port := keys.VARIANT.of(cell)) in family:
            members = family[port]
            if not members[-1].cell["variant"] and members[-1].place["id"] == place["id"]:
                members.pop()
            members.append(measured)
        elif _outcome(trials)[0] in TIMED:
            groups.append(family.setdefault(port, [measured]))
        elif not cell["variant"]:  # It speaks for the variants that could not even be listed.
            for (_, origin), members in family.items():
                if cell["origin"] in ("", origin) and members[-1].place["id"] != place["id"]:
                    members.append(measured)
    return groups


def _outcome(trials: list[tuple[Any, ...]]) -> tuple[str, str, float | None]:
    """The status, reason and time that `cells.summarise` gives, which does much else at several times the cost."""
    status, reason, logs = "ok", "", []
    for _, own_status, own_reason, median in trials:
        if own_status not in TIMED:
            return own_status, own_reason, None
        if status == "ok":
            status, reason = own_status, own_reason
        if median:
            logs.append(math.log(median))
    return status, reason, math.exp(math.fsum(logs) / len(logs)) if logs else None


def _name(measured: Measured) -> str:
    cell, architecture = measured.cell, causes.environment(measured)["architecture"]
    mode = "accuracy" if is_accuracy(cell) else cell["mode"] * (cell["mode"] not in ("plain", "infer"))
    case = ", ".join(filter(None, (words.preset(cell), cell["overrides"], mode)))
    threads = f", {words.count(cell['threads'], 'thread')}" if cell["threads"] else ""
    where = f"{cell['machine']} ({architecture.replace('_', '-')})" if architecture else cell["machine"]
    return f"{cell['benchmark']} [{case}] {words.port(cell)}{threads} @ {where}"


def _series(name: str, members: list[Measured], threshold: float) -> Series:
    points, validated = _points(members), defaultdict(list)
    for index, point in enumerate(points):
        if is_sound(point["status"], members[0].cell["origin"]) and point["median_s"]:
            validated[point["work"]].append(index)
    steps = [
        {"index": indices[step.index], "work": work, "pending": step.pending}
        | {"before_s": step.before, "after_s": step.after, "ratio": step.after / step.before}
        | causes.between(members[indices[step.earliest - 1]], members[indices[step.latest]])
        for work, indices in validated.items()
        for step in find_steps([points[index]["median_s"] for index in indices], threshold)
    ]
    steps.sort(key=itemgetter("index"))
    last = points[-1]
    regressions = _failing(points, members) + _slower(
        [s for s in steps if s["work"] == last["work"]], threshold
    )
    return (
        {"name": name}
        | {column: members[0].cell[column] for column in keys.CELL}
        | {"cpu": causes.environment(members[-1])["cpu"] or ""}
        | {"status": last["status"], "median_s": last["median_s"], "points": points, "steps": steps}
        | {"regressions": [{"series": name} | regression for regression in regressions]}
    )


def _points(members: list[Measured]) -> list[dict[str, Any]]:
    works: list[tuple[str, dict[str, Any]]] = []
    points = []
    for cell, place, trials in members:
        if (work := (cell["digest"], cell["parameters"])) not in works:
            works.append(work)
        status, reason, median = _outcome(trials)
        points.append(
            {
                "run": place["id"],
                "label": place["label"],
                "time": causes.moment(place["started"]),
                "commit": place["git_commit"],
                "version": cell["version"],
                "status": status,
                "reason": reason,
                "median_s": median,
                "work": works.index(work),
            }
        )
    return points


def _slower(steps: list[dict[str, Any]], threshold: float) -> list[dict[str, Any]]:
    """The steps up from which no later, confirmed level has come back."""
    found = []
    for place, step in enumerate(steps):
        since = [step, *(later for later in steps[place + 1 :] if not later["pending"])]
        if min(later["after_s"] for later in since) > step["before_s"] * (1 + threshold):
            values = {name: value for name, value in step.items() if name not in ("work", "pending")}
            found.append({"kind": "pending" if step["pending"] else "slower", "reason": ""} | values)
    return found


def _failing(points: list[dict[str, Any]], members: list[Measured]) -> list[dict[str, Any]]:
    last = points[-1]
    if last["status"] in TIMED:
        return []
    good = max(index for index, point in enumerate(points) if point["status"] in TIMED)
    return [
        {"kind": "failing", "reason": f"{last['status']}: {last['reason']}", "index": good + 1}
        | {"before_s": points[good]["median_s"], "after_s": None, "ratio": None}
        | causes.between(members[good], members[good + 1])
    ]
