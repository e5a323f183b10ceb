"""Time against memory, compile time or energy, with the front of those that nothing beats in both."""

import math
from collections.abc import Callable, Sequence

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from npbench.records import LIBRARY_VARIANTS
from npbench.report import matrix
from npbench.report.figures import panels, scales
from npbench.report.figures.panels import Panel
from npbench.report.figures.sheet import Sheet, Style
from npbench.results import words
from npbench.results.summaries import Summary, by_case, cold_start_s, first_result_s, seconds

Point = tuple[float, float, Summary]  # the cost, the time and the cell

FRONT = "The grey steps join the Pareto front: what nothing beats in both. The others are hollow."
_CAPTIONS = {
    "memory": "Peak memory is the whole worker's, with its interpreter and framework, and without a GPU's.",
    "compile": "The time to the first result covers loading, compiling and the first call, in the first trial.",
    "energy": "The counters cover whole processors and GPUs, so they include idle power and other programs.",
}
_AXES = {
    "memory": "peak memory (MiB)",
    "compile": "time to the first result",
    "energy": "energy per call (mJ)",
}


def front(points: Sequence[tuple[float, float]]) -> list[tuple[float, float]]:
    """The points that no other is as low as in both numbers and lower in one, from left to right."""
    found: list[tuple[float, float]] = []
    for point in sorted(set(points)):
        if point[1] < (found[-1][1] if found else math.inf):
            found.append(point)
    return found


def pick(cells: list[Summary], against: str) -> list[Summary]:
    valid = [cell for cell in cells if cell["status"] == "ok" and cell["median_s"] and _cost(cell, against)]
    # A cell whose code came from the cache is counted in a note, and cannot make a figure alone.
    return valid if against != "compile" or any(map(cold_start_s, valid)) else []


def draw(sheet: Sheet, cells: list[Summary], against: str) -> list[Summary]:
    against = against or "memory"
    if against == "compile" and (cached := sum(cold_start_s(cell) is None for cell in cells)):
        sheet.notes.append(
            f"not shown: {words.count(cached, 'cell')} whose code came from the cache; "
            "`npbench run --cold` measures their compile time"
        )
        cells = [cell for cell in cells if cold_start_s(cell) is not None]
    name = matrix.labeller(cells)
    found = [
        Panel(name(case[0]), _AXES[against], case)
        for case in sheet.first(panels.MOST, by_case(cells), "panels")
    ]
    cells = [cell for panel in found for cell in panel.cells]
    styles = dots(panels.legend(cells))
    caption = f"{FRONT} The front ignores noise, and leaves out lib variants. {_CAPTIONS[against]}"
    title = f"Time against {against}{' time' * (against == 'compile')}, preset {cells[0]['preset']}"
    for panel, axes, ticks in panels.lay_out(sheet, title, caption, found, "time per call", styles):
        points = [(_cost(cell, against), seconds(cell), cell) for cell in panel.cells]
        label = scales.seconds if against == "compile" else scales.number
        scales.logarithmic(axes, "x", [cost for cost, _, _ in points], label, ticks)
        paint(axes, points, lambda cell: styles[words.variant(cell)], ticks)
    return cells


def _cost(cell: Summary, against: str) -> float:
    if against == "energy":
        return (cell["energy_j"] or 0) * 1e3
    if against == "compile":
        return cold_start_s(cell) or first_result_s(cell)
    return (cell["peak_memory"] or 0) / 2**20


def dots(styles: dict[str, Style]) -> dict[str, Style]:
    return {name: style | {"linestyle": ""} for name, style in styles.items()}


def paint(
    axes: Axes, points: list[Point], style: Callable[[Summary], Style], ticks: int, sign: int = 1
) -> None:
    """With a `sign` of -1, more is better along x."""
    scales.logarithmic(axes, "y", [time for _, time, _ in points], scales.seconds, min(ticks + 1, 6))
    ranked = [(sign * x, y) for x, y, cell in points if cell["variant"] not in LIBRARY_VARIANTS]
    best = [(sign * x, y) for x, y in front(ranked)]
    if best:
        axes.plot(*zip(*best, strict=True), color="0.6", drawstyle="steps-post", zorder=1)
    size = 2.6 if ticks == 3 else 4.4
    for x, y, cell in points:
        # Not pale: one framework's colour, made pale, is another's.
        look: Style = {"zorder": 3} if (x, y) in best else {"markerfacecolor": "none"}
        axes.add_artist(Line2D([x], [y], **{**style(cell), **look, "markersize": size}))
