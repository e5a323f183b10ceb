"""Operations a second against operations per byte, under the machine's roofs."""

import dataclasses
import itertools
import math
from collections.abc import Sequence

from matplotlib.axes import Axes

from npbench.report import roofline
from npbench.report.figures import panels, scales
from npbench.report.figures.pareto import dots
from npbench.report.figures.sheet import NORMAL, PAGE, SMALL, Sheet, measure, short
from npbench.report.roofline import Chart
from npbench.results import words
from npbench.results.roofline import is_past
from npbench.results.summaries import Summary

_MOST_CASES = 120
_LEFT, _HEIGHT, _LEADER, _BOTTOM = 0.72, 3.6, 0.22, 0.32
_WIDTH = PAGE - _LEFT - 0.05


def pick(cells: list[Summary], _: str) -> list[Summary]:
    return cells if any(map(roofline.has_place, cells)) else []


def draw(sheet: Sheet, cells: list[Summary], _: str) -> list[Summary]:
    chart = roofline.chart(cells)
    chart = dataclasses.replace(chart, stacks=list(sheet.first(_MOST_CASES, chart.stacks, "cases")))
    sheet.notes += chart.notes
    styles = dots(panels.legend(chart.cells))
    names = [short(stack.label, 28) for stack in chart.stacks]
    size = min(NORMAL, 68 * _WIDTH / len(names))
    top = max(measure(name, size) for name in names) + _LEADER + 0.08
    caption = roofline.CAPTION + " A hollow cell is well past its limit." * any(map(is_past, chart.cells))
    sheet.begin(
        f"Roofline, preset {words.preset(cells[0])}", (PAGE, top + _HEIGHT + _BOTTOM), caption, styles
    )
    sheet.text(
        0.03, top + _HEIGHT / 2, "operations a second", rotation=90, ha="center", rotation_mode="anchor"
    )
    sheet.text(_LEFT + _WIDTH / 2, top + _HEIGHT + 0.23, "operations per byte", ha="center")
    axes = sheet.axes(_LEFT, top, _WIDTH, _HEIGHT)
    _frame(axes, chart)

    left, right = axes.get_xlim()
    places = [_WIDTH * math.log(stack.intensity / left, right / left) for stack in chart.stacks]
    rates: dict[str, list[tuple[float, float, bool]]] = {}
    for stack, name, place, apart in zip(
        chart.stacks, names, places, spread(places, size / 68, _WIDTH), strict=True
    ):
        sheet.text(_LEFT + apart, top - _LEADER - 0.02, name, size=size, rotation=90, rotation_mode="anchor")
        ends = [_LEFT + apart, _LEFT + place], [top - _LEADER, top]
        axes.plot(*ends, transform=sheet.inches, clip_on=False, color="0.7", linewidth=0.3)
        lowest = min(stack.limit, *map(roofline.rate, stack.cells))
        axes.plot([stack.intensity] * 2, [lowest, axes.get_ylim()[1]], color="0.85", linewidth=0.3, zorder=1)
        axes.plot(stack.intensity, stack.limit, "_", color="0.55", markersize=5, markeredgewidth=1.8)
        for cell in stack.cells:
            rates.setdefault(words.variant(cell), []).append(
                (stack.intensity, roofline.rate(cell), is_past(cell))
            )
    for name, points in rates.items():
        for past in (False, True):
            if chosen := [point[:2] for point in points if point[2] == past]:
                look = {"markerfacecolor": "none"} if past else {"markeredgewidth": 0}
                axes.plot(
                    *zip(*chosen, strict=True), **styles[name] | look | {"markersize": 3.8, "zorder": 3}
                )
    return chart.cells


def _frame(axes: Axes, chart: Chart) -> None:
    """The scales and the roofs."""
    heights = [
        *chart.peaks.values(),
        *(stack.limit for stack in chart.stacks),
        *map(roofline.rate, chart.cells),
    ]
    scales.logarithmic(axes, "x", chart.span(), scales.number, 12)
    axes.set_xlim(chart.span())
    left, right = chart.span()
    heights.append(left * min(chart.bandwidths.values()))
    scales.logarithmic(axes, "y", heights, lambda value: words.rate(value, "FLOP"), 8)
    axes.grid(axis="y")
    dashes = itertools.cycle([":", "-.", "--"])
    for name, ends in chart.roofs(left, right).items():
        (line,) = axes.plot(*zip(*ends, strict=True), color="0.25", linewidth=0.7, zorder=2)
        if name in chart.peaks:
            axes.annotate(name, ends[1], (-1, 2), textcoords="offset points", ha="right", size=SMALL)
        else:  # Caches may be about as fast as each other, which leaves no room for a label on each line.
            line.set(label=name, linestyle="-" if name == [*chart.bandwidths][-1] else next(dashes))
    axes.legend(loc="upper left", fontsize=SMALL, edgecolor="none", framealpha=0.9, handlelength=3)


def spread(places: Sequence[float], gap: float, width: float) -> list[float]:
    """Ascending places between 0 and `width`, moved as little as will keep them `gap` apart."""
    runs: list[
        list[float]
    ] = []  # Each holds, for neighbours that touch, where each would have the first of all.
    for number, place in enumerate(places):
        runs.append([place - number * gap])
        while len(runs) > 1 and sum(runs[-2]) / len(runs[-2]) > sum(runs[-1]) / len(runs[-1]):
            runs[-2:] = [runs[-2] + runs[-1]]
    room = width - (len(places) - 1) * gap
    starts = [min(max(sum(run) / len(run), 0), room) for run in runs for _ in run]
    return [start + number * gap for number, start in enumerate(starts)]
