"""The percentiles of single calls, and of a model's queries."""

import math

from npbench.report import matrix
from npbench.report.figures import panels, scales
from npbench.report.figures.panels import Panel
from npbench.report.figures.sheet import Sheet, Style
from npbench.results import words
from npbench.results.summaries import Summary, by_case, is_accuracy, percentiles


def pick(cells: list[Summary], _: str) -> list[Summary]:
    """Not the Offline scenario: its percentiles are of batches, and its result is the throughput."""
    return [
        cell
        for cell in cells
        if cell["status"] == "ok" and percentiles(cell)
        if not is_accuracy(cell) and (cell["mode"], cell["preset"]) != ("infer", "Offline")
    ]


def draw(sheet: Sheet, cells: list[Summary], _: str) -> list[Summary]:
    label = matrix.labeller(cells)
    found = [
        Panel(f"{label(case[0])}, {case[0]['preset']}", "percentile", case)
        for case in sheet.first(panels.MOST, by_case(cells), "panels")
    ]
    cells = [cell for panel in found for cell in panel.cells]
    styles = panels.legend(cells)
    caption = (
        "Each line is one process of a valid variant. It has only the percentiles that enough calls support. "
        "The maximum is a single call, and grows with their number."
    )
    for panel, axes, ticks in panels.lay_out(sheet, "Latency tails", caption, found, "latency", styles):
        names = sorted({name for cell in panel.cells for name in percentiles(cell)}, key=_nines)
        places = [_nines(name) for name in names if name != "max"]
        at = dict(zip(names, [*places, max(places, default=0) + 1], strict=False))
        times: list[float] = []
        for cell in panel.cells:
            own = percentiles(cell)
            # A gap where one is missing: a line through its place would be read as its value.
            line = [own.get(name, math.nan) for name in names]
            style: Style = styles[words.variant(cell)] | {"markersize": 2 if ticks == 3 else 3.2}
            axes.plot([at[name] for name in names], line, **style)
            times += own.values()
        # Percentiles such as p95 and p97 get a mark but no label, which would not fit.
        labelled = [name for name in names if name in ("p50", "max") or set(name) <= set("p9.0")]
        labels = [name if ticks > 4 else name.removeprefix("p") for name in labelled]
        axes.set_xticks([at[name] for name in labelled], labels, size=5.8 if ticks > 3 else 4.6)
        scales.logarithmic(axes, "y", times, scales.seconds, min(ticks + 1, 6))
    return cells


def _nines(name: str) -> float:
    """1 for p90, 2 for p99, and so on."""
    return math.inf if name == "max" else -math.log10(1 - float(name[1:]) / 100)
