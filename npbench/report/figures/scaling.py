"""Time over a swept parameter, over the presets, or over the thread limit."""

import math
from collections.abc import Iterator

from matplotlib.axes import Axes

from npbench import keys
from npbench.records import LIBRARY_VARIANTS
from npbench.report import matrix
from npbench.report.figures import panels, scales
from npbench.report.figures.panels import Panel
from npbench.report.figures.sheet import Sheet, Style, short
from npbench.report.sweeps import position, sweeps
from npbench.results import words
from npbench.results.stats.ratios import interval
from npbench.results.summaries import Summary, seconds

_MOST_LINES = 8
_PRESET = "preset"


def pick(cells: list[Summary], against: str) -> list[Summary]:
    along = {id(cell) for panel in _panels(cells, against) for cell in panel.cells}
    return [cell for cell in cells if id(cell) in along]


def draw(sheet: Sheet, cells: list[Summary], against: str) -> list[Summary]:
    whole = sheet.first(panels.MOST, list(_panels(cells, against)), "panels")
    found = list(map(_thinned, whole))
    intervals = any(cell["trials"] > 1 for panel in found for cell in panel.cells)
    bars = "bars are 95% intervals, which may run off a panel" if intervals else "one trial gives no interval"
    caption = f"Time per call of valid variants; {bars}."
    if found != whole:
        caption += (
            f" Where there are over {_MOST_LINES} variants, each framework shows one: that with the most "
            "points, and among those the fastest at the last point."
        )
    if any(panel.x == "threads" for panel in found):
        caption += " The grey diagonal has the slope of perfect scaling."
    shown = {id(cell): cell for panel in found for cell in panel.cells}
    styles = panels.legend(shown.values())
    over = sorted({"threads" if panel.x == "threads" else "size" for panel in found})
    title = f"Scaling over {' and '.join(over)}"
    for panel, axes, ticks in panels.lay_out(sheet, title, caption, found, "time per call", styles):
        _paint(axes, panel, styles, ticks)
    return list(shown.values())


def _panels(cells: list[Summary], against: str) -> Iterator[Panel]:
    """`against` is `threads`, `size`, a parameter's name, or empty for every sweep."""
    # A line would join different programs if the port was edited between its points.
    valid = [
        cell
        for alike in (keys.BENCHMARK + keys.PORT).groups(cells)
        for newest in [max(alike, key=lambda cell: cell["time"])]
        for cell in alike
        if cell["status"] == "ok" and cell["median_s"] and cell["source"] == newest["source"]
    ]
    found = list(sweeps(valid))
    swept = [{id(cell) for cell in along} for _, along in found]
    for alike in (keys.RIVALS - keys.SIZE + "digest").groups(cell for cell in valid if not cell["overrides"]):
        ids = {id(cell) for cell in alike}
        if len({cell["preset"] for cell in alike}) > 1 and not any(ids <= sweep for sweep in swept):
            found.append((_PRESET, alike))
    label = matrix.labeller(valid)
    several_limits, several_presets = (len({c[name] for c in valid}) > 1 for name in ("threads", "preset"))
    for axis, along in sorted(found, key=lambda sweep: (sweep[1][0]["benchmark"], sweep[0])):
        if against in ("", axis) or (against == "size" and axis != "threads"):
            first = along[0]
            one_preset = several_presets and len({cell["preset"] for cell in along}) == 1
            name = label(first | {"overrides": ""}) + f" {first['preset']}" * one_preset
            yield Panel(name + words.held(first, axis, several_limits), axis, along)


def _place(cell: Summary, axis: str) -> float:
    if axis != _PRESET:
        return position(cell, axis)
    # Presets have no order of their own.
    return math.prod(value for value in cell["parameters"].values() if type(value) is int and value > 0)


def _lines(panel: Panel) -> list[list[Summary]]:
    along = sorted(panel.cells, key=lambda cell: (_place(cell, panel.x), cell["time"]))
    return keys.PORT.groups(along)


def _thinned(panel: Panel) -> Panel:
    lines = _lines(panel)
    if len(lines) <= _MOST_LINES:
        return panel
    lines.sort(key=lambda line: (line[0]["variant"] not in LIBRARY_VARIANTS, len(line), -seconds(line[-1])))
    best = {line[0]["framework"]: line for line in lines}
    return Panel(panel.title, panel.x, [cell for line in best.values() for cell in line])


def _paint(axes: Axes, panel: Panel, styles: dict[str, Style], ticks: int) -> None:
    along = sorted(panel.cells, key=lambda cell: _place(cell, panel.x))
    presets = list(dict.fromkeys(cell["preset"] for cell in along))

    def place(cell: Summary) -> float:
        return presets.index(cell["preset"]) if panel.x == _PRESET else position(cell, panel.x)

    for line in _lines(panel):
        style: Style = styles[words.variant(line[0])] | {"markersize": 2 if ticks == 3 else 3.2}
        axes.plot(list(map(place, line)), list(map(seconds, line)), **style)
        # One line with gaps, which is drawn far sooner than Matplotlib's error bars.
        bars = [
            point
            for cell in line
            if (ends := interval(cell["trial_medians_s"]))
            for point in ((place(cell), ends[0]), (place(cell), ends[1]), (math.nan, math.nan))
        ]
        if bars:
            axes.plot(*zip(*bars, strict=True), color=style["color"], linewidth=0.6)

    times = [seconds(cell) for cell in along]
    slowest = max(times)
    # The interval of two or three trials can be so wide that it would flatten the lines.
    times += [
        min(max(end, seconds(cell) / 2), seconds(cell) * 2)
        for cell in along
        for end in interval(cell["trial_medians_s"]) or ()
    ]
    places = sorted(set(map(place, along)))
    if panel.x == _PRESET:
        axes.set_xticks(places, [short(name, 8) for name in presets])
    elif places[0] > 0:
        scales.logarithmic(axes, "x", places, scales.number, ticks)
        if len(places) <= ticks or panel.x == "threads" and len(places) <= 2 * ticks:
            axes.set_xticks(places, list(map(scales.number, places)))
        if panel.x == "threads":
            ideal = [slowest, slowest * places[0] / places[-1]]
            axes.plot([places[0], places[-1]], ideal, color="0.8", linewidth=1.6, zorder=1)
            times += ideal
    scales.logarithmic(axes, "y", times, scales.seconds, min(ticks + 1, 6))
