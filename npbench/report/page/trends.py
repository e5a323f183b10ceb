"""The history: open regressions, and each series as its chart needs it."""

import itertools
import statistics
from collections import Counter
from collections.abc import Iterator

from npbench.records import is_sound
from npbench.report.page.contents import Material, Room, View, fair_share
from npbench.report.page.facets import Facets
from npbench.report.page.facts import moment
from npbench.results import causes, words
from npbench.results.series import Series, open_regressions, state

_TONES = {"failing": "bad", "slower": "bad", "pending": "doubt", "healthy": "good"}
_MOST_CHANGES = 12
_MOST_STEPS = 5
_MOST_RUNS = 2_000


class Trends:
    """The series of two runs or more: those with open regressions first, then those that ever stepped."""

    def __init__(self, material: Material, room: Room, facets: Facets) -> None:
        self.room, self._facets = room, facets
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
                "place": words.place_of(regression, self.all[regression["series"]]),
                "since": moment(regression["time"]),
                "changes": _changes(regression),
            }
            for regression in self.open[: self.room.regressions]
        ]

    def states(self) -> str:
        """Every state has its own count, so that a series which is too young to judge does not read as a sick one."""
        found = Counter(state(series) or "without a time" for series in self.all.values())
        tally = (
            f"{count:,} {'with ' * (name == 'too few runs')}{name}" for name, count in found.most_common()
        )
        return f"Series: {', '.join(tally)}."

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
        return {
            "name": series["name"],
            "facets": self._facets.of(series),
            "state": state(series),
            "tone": _TONES.get(state(series), ""),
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
        if is_sound(point["status"], series["origin"]) and point["median_s"]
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
    now = (
        words.seconds(series["median_s"])
        if is_sound(series["status"], series["origin"])
        else series["status"]
    )
    changed = any(old["work"] != new["work"] for old, new in itertools.pairwise(points))
    return (
        f"{runs} on {words.machine(series)}; last: {now}."
        + " The line breaks where the reference or its inputs changed." * changed
    )


def _steps(series: Series) -> list[str]:
    texts = [
        f"{'pending: ' * step['pending']}{_change(step)} at {words.place_of(step, series)}; {_changes(step)}"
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
    # The chart's axis takes the first of these that no other run of a series has.
    names = [point["label"], commit, point["time"][:10], point["time"][5:16].replace("T", " "), point["run"]]
    return {"names": names, "title": list(filter(None, about))}


def _rounded(seconds: float | None) -> float | None:
    return None if seconds is None else float(f"{seconds:.4g}")
