"""Show each cell over the stored runs, with its steps and the regressions that are still open."""

import argparse
import math
from typing import Any

from npbench.cli import parsing
from npbench.cli.printing import print_json, print_table, say
from npbench.results import words

_BARS = "▁▂▃▄▅▆▇█"
_LAST_RUNS, _LAST_STEPS, _FIRST_CHANGES = 30, 3, 8
# The bars span at least this ratio, so that a flat series looks flat.
_LEAST_SPAN = 1.5


def configure(parser: argparse.ArgumentParser) -> None:
    from npbench.regress.options import HistoryOptions

    parsing.add_options(parser, HistoryOptions)
    parser.add_argument("--check", action="store_true", help="exit with 1 if a confirmed regression is open")
    formats = parser.add_mutually_exclusive_group()
    formats.add_argument("--points", action="store_true", help="list every run of each series")
    parsing.add_json(formats)


def execute(parsed: argparse.Namespace) -> int:
    from npbench.regress.history import history
    from npbench.regress.options import HistoryOptions
    from npbench.results.series import open_regressions

    found = history(parsing.read_options(parsed, HistoryOptions)).records()
    regressions = open_regressions(found)
    if parsed.json:
        print_json(found)
    elif not found:
        say(f"{parsed.db}: holds no timed cell, and so no history; `npbench run` measures some")
    else:
        if parsed.points:
            for series in found:
                _print_points(series)
        else:
            _print_overview(found)
        for machine in sorted(
            {words.machine(series) for series in found} - {one["machine"] for one in found}
        ):
            say(f"machine {machine}")
        _print_regressions(regressions, {series["name"]: series for series in found})
    return int(parsed.check and any(one["kind"] != "pending" for one in regressions))


def _print_overview(found: list[dict[str, Any]]) -> None:
    from npbench.report.tables import Table

    headings = ("series", "runs", "trend", "latest", "state", "steps")
    table = Table("", headings, list(map(_overview, found)), ("runs", "latest")).without()
    print_table(table.headings, table.rows, table.right)
    say("")


def _overview(series: dict[str, Any]) -> tuple[str, ...]:
    from npbench.results.series import state

    work = series["points"][-1]["work"]
    points = [point for point in series["points"] if point["work"] == work]
    steps = [_step(step, series) for step in series["steps"] if step["work"] == work]
    told = ["…"] * (len(steps) > _LAST_STEPS) + steps[-_LAST_STEPS:]
    if others := len(series["points"]) - len(points):
        told.append(f"not shown: {words.count(others, 'run')} of another reference or other parameters")
    latest = _time(points[-1]) * (series["status"] != "removed")
    return (
        series["name"],
        str(len(points)),
        _trend(points[-_LAST_RUNS:]),
        latest,
        state(series),
        "; ".join(told),
    )


def _trend(points: list[dict[str, Any]]) -> str:
    logs = [math.log(point["median_s"]) for point in points if point["median_s"]] or [0]
    low = min(logs)
    scale = (len(_BARS) - 1) / max(max(logs) - low, math.log(_LEAST_SPAN))
    return "".join(
        _BARS[round((math.log(point["median_s"]) - low) * scale)]
        if point["median_s"]
        else "·×"[point["status"] != "ok"]
        for point in points
    )


def _time(point: dict[str, Any]) -> str:
    status = "" if point["status"] == "ok" else point["status"]
    return f"{words.seconds(point['median_s'])} {status}"


def _step(step: dict[str, Any], series: dict[str, Any]) -> str:
    return f"{words.times(step['ratio'])} at {words.place_of(step, series)}" + " (pending)" * step["pending"]


def _print_points(series: dict[str, Any]) -> None:
    from npbench.results.causes import short_commit

    points = series["points"]
    notes = {step["index"]: _step(step, series) for step in series["steps"]}
    lines = []
    for index, point in enumerate(points):
        moved = index > 0 and point["work"] != points[index - 1]["work"]
        told = ("another reference or other parameters" * moved, notes.get(index), point["reason"])
        about = (point["run"], point["label"], _minute(point["time"]), short_commit(point["commit"]))
        lines.append((*about, point["version"], _time(point), "; ".join(filter(None, told))))
    say(series["name"])
    print_table(("run", "label", "when (UTC)", "commit", "version", "median", "note"), lines, ("median",))
    say("")


def _print_regressions(regressions: list[dict[str, Any]], series: dict[str, dict[str, Any]]) -> None:
    pending = sum(one["kind"] == "pending" for one in regressions)
    say(words.count(len(regressions) - pending, "open regression") + f", {pending:,} pending" * bool(pending))
    for one in regressions:
        times = (
            f"{words.seconds(one['before_s'])} → {words.seconds(one['after_s'])}, {words.times(one['ratio'])}"
        )
        changes = one["changes"][:_FIRST_CHANGES]
        if more := len(one["changes"]) - len(changes):
            changes.append(f"and {more:,} more, which --json lists")
        say(f"\n{one['kind']}: {one['series']}")
        say(f"  {' '.join(one['reason'].split()) or times}")
        runs = (words.run_in(series[one["series"]], one[side]) for side in ("base_run", "run"))
        say(f"  runs:    {'..'.join(runs)}, since {_minute(one['time'])} UTC")
        say(f"  commits: {one['commits'] or 'none recorded'}" + _same_commit(one))
        say(f"  changed: {', '.join(changes) or 'nothing in the recorded environment'}")


def _same_commit(regression: dict[str, Any]) -> str:
    return (
        " on both sides" if regression["commit"] and regression["commit"] == regression["base_commit"] else ""
    )


def _minute(time: str) -> str:
    return time[:16].replace("T", " ")
