"""The history: open regressions, and each series as its chart needs it."""

import itertools
import statistics
from collections.abc import Iterator

from npbench.report.page.contents import Material, Room, View, fair_share
from npbench.report.page.details import moment
from npbench.results import causes, words
from npbench.results.series import Series, open_regressions

_TONES = {"failing": "bad", "slower": "bad", "pending": "doubt"}
_FACETS = ("machine", "preset", "threads", "framework")
_MOST_CHANGES = 12
_MOST_STEPS = 5
_MOST_RUNS = 2_000


class Trends:
    """The series of two runs or more: those with open regressions first, then those that ever stepped."""

    def __init__(self, material: Material, room: Room) -> None:
        self.material, self.room = material, room
        named = {series["name"]: series for series in material.series if _has_history(series)}
        self.open = open_regressions(named.values())
        stepped = (name for name, series in named.items() if series["steps"])
        names = dict.fromkeys([*(regression["series"] for regression in self.open), *stepped, *named])
        self.all = {name: named[name] for name in names}
        self.shown = list(self.all.values())[: room.series]
        lengths = [len(series["points"]) for series in self.shown]
        self.length = fair_share(lengths, room.points, _MOST_RUNS)

    def regressions(self) -> list[View]:
        return [
            regression
            | {
                "summary": self.all[regression["series"]],
                "tone": _TONES[regression["kind"]],
                "change": regression["reason"] or _change(regression),
                "since": moment(regression["time"]),
                "changes": _changes(regression),
            }
            for regression in self.open[: self.room.regressions]
        ]

    def data(self) -> View:
        runs: dict[tuple[str, str], int] = {}
        described: list[View] = []
        for series in self.shown:
            for point in series["points"][-self.length :]:
                if (point["run"], point["version"]) not in runs:
                    runs[point["run"], point["version"]] = len(described)
                    described.append(_run(point))
        return {"series": [self._series(series, runs) for series in self.shown], "runs": described}

    def left_out(self) -> Iterator[str]:
        if hidden := len(self.all) - len(self.shown):
            yield f"the charts of {hidden:,} of {len(self.all):,} series"
        if cut := sum(len(series["points"]) > self.length for series in self.shown):
            yield f"all but the last {self.length:,} runs of {cut:,} series, though steps are sought in them all"
        if (hidden := len(self.open) - self.room.regressions) > 0:
            yield f"{hidden:,} of {len(self.open):,} open regressions, which `npbench history` lists"

    def _series(self, series: Series, runs: dict[tuple[str, str], int]) -> View:
        skipped = max(0, len(series["points"]) - self.length)
        points = series["points"][skipped:]
        state = next((regression["kind"] for regression in open_regressions([series])), "")
        pending = any(step["pending"] for step in series["steps"] if step["work"] == points[-1]["work"])
        state = state or "pending" * pending
        return {
            "name": series["name"],
            "facets": {name: series[name] for name in _FACETS} | {"tags": self.material.tags_of(series)},
            "state": state,
            "tone": _TONES.get(state, ""),
            "summary": _summary(series, len(points)),
            "runs": [runs[point["run"], point["version"]] for point in points],
            "seconds": [_rounded(point["median_s"]) for point in points],
            "not_ok": {at: point["status"] for at, point in enumerate(points) if point["status"] != "ok"},
            "pending": [
                step["index"] - skipped
                for step in series["steps"]
                if step["pending"] and step["index"] >= skipped
            ],
            "levels": [
                level | {"first": max(0, level["first"] - skipped), "last": level["last"] - skipped}
                for level in _levels(series)
                if level["last"] >= skipped
            ],
            "steps": _steps(series),
        }


def _has_history(series: Series) -> bool:
    """A model's accuracy has no time to draw."""
    points = series["points"]
    return len(points) > 1 and (bool(series["regressions"]) or any(point["median_s"] for point in points))


def _levels(series: Series) -> Iterator[View]:
    """The stretches between steps. One ends where the reference changes, too: such times are not comparable."""
    steps = {step["index"]: step for step in series["steps"]}
    valid = [
        (at, point)
        for at, point in enumerate(series["points"])
        if point["status"] == "ok" and point["median_s"]
    ]
    stretches: list[list[tuple[int, View]]] = []
    for at, point in valid:
        if not stretches or at in steps or point["work"] != stretches[-1][-1][1]["work"]:
            stretches.append([])
        stretches[-1].append((at, point))
    for stretch in stretches:
        if len(stretch) > 1:
            step = steps.get(stretch[0][0])
            yield {
                "first": stretch[0][0],
                "last": stretch[-1][0],
                "seconds": _rounded(statistics.median(point["median_s"] for _, point in stretch)),
                "tone": "" if step is None else "bad" if step["ratio"] > 1 else "good",
            }


def _summary(series: Series, drawn: int) -> str:
    points = series["points"]
    runs = words.count(len(points), "run") + f", the last {drawn:,} drawn" * (drawn < len(points))
    now = words.seconds(series["median_s"]) if series["status"] == "ok" else series["status"]
    changed = any(old["work"] != new["work"] for old, new in itertools.pairwise(points))
    return f"{runs}; last: {now}." + " The line breaks where the reference or its inputs changed." * changed


def _steps(series: Series) -> list[str]:
    texts = [
        f"{'pending: ' * step['pending']}{_change(step)} at {step['commits'] or 'run ' + step['run']}; {_changes(step)}"
        for step in series["steps"][-_MOST_STEPS:]
    ]
    earlier = len(series["steps"]) - len(texts)
    return [words.count(earlier, "earlier step")] * bool(earlier) + texts


def _change(step: View) -> str:
    return f"{words.seconds(step['before_s'])} → {words.seconds(step['after_s'])} ({step['ratio'] - 1:+.0%})"


def _changes(step: View) -> str:
    changes = step["changes"]
    more = f" and {len(changes) - _MOST_CHANGES:,} more" * (len(changes) > _MOST_CHANGES)
    return ", ".join(changes[:_MOST_CHANGES]) + more or "no recorded change in the environment"


def _run(point: View) -> View:
    commit = causes.short_commit(point["commit"])
    name = f"{point['label']} ({point['run']})" if point["label"] else point["run"]
    about = [
        f"run {name}",
        moment(point["time"]),
        commit and f"commit {commit}",
        f"version {point['version']}",
    ]
    return {"tick": [point["time"][:10], commit or point["run"]], "title": list(filter(None, about))}


def _rounded(seconds: float | None) -> float | None:
    return None if seconds is None else float(f"{seconds:.4g}")
