"""Models' latency against their accuracy."""

from collections.abc import Iterator

from npbench import keys
from npbench.report.figures import panels, pareto
from npbench.report.figures.panels import Panel
from npbench.report.figures.sheet import Sheet
from npbench.results import words
from npbench.results.summaries import Summary, headline, is_accuracy, is_rate, scores, seconds

_CAPTION = (
    f"{pareto.FRONT} A panel holds the models that were scored on the same samples and timed alike. Latency is "
    "the median, and for Offline the time per sample."
)


def pick(cells: list[Summary], _: str) -> list[Summary]:
    return list({id(cell): cell for pair in _pairs(cells) for cell in pair}.values())


def draw(sheet: Sheet, cells: list[Summary], _: str) -> list[Summary]:
    several_limits = len({cell["threads"] for cell in cells}) > 1
    points: dict[tuple[str, str], list[pareto.Point]] = {}
    for timed, scored in _pairs(cells):
        metric = headline(scored)
        percent = scores(scored)[metric]
        threads = words.count(timed["threads"], "thread") * several_limits
        title = ", ".join(filter(None, (_task(scored), timed["preset"], threads)))
        points.setdefault((title, f"{metric} (%)"), []).append((percent, seconds(timed), timed))
    found = [Panel(*place, [cell for _, _, cell in points[place]]) for place in sorted(points)]
    found = list(sheet.first(panels.MOST, found, "panels"))
    styles = pareto.dots(panels.legend((cell for panel in found for cell in panel.cells), _name, "benchmark"))
    for panel, axes, ticks in panels.lay_out(
        sheet, "Latency against accuracy", _CAPTION, found, "latency", styles
    ):
        own = points[panel.title, panel.x]
        low, high = (end(percent for percent, _, _ in own) for end in (min, max))
        room = max(0.1 * (high - low), 0.5)
        axes.set_xlim(low - room, high + room)
        axes.locator_params(axis="x", nbins=ticks, steps=[1, 2, 5, 10])
        pareto.paint(axes, own, lambda cell: styles[_name(cell)], ticks, sign=-1)
    return cells


def _pairs(cells: list[Summary]) -> Iterator[tuple[Summary, Summary]]:
    """Each timed cell with the newest score of the same model on the same backend, once for each task."""
    valid = sorted((cell for cell in cells if cell["status"] == "ok"), key=lambda cell: cell["time"])
    models: dict[tuple[object, ...], dict[str, Summary]] = {}
    for cell in valid:
        if scores(cell):
            models.setdefault(keys.SCORED_MODEL.of(cell), {})[_task(cell)] = cell
    for cell in valid:
        # A search for the peak would share a panel with Server's latencies.
        if cell["median_s"] and not is_accuracy(cell) and not (is_rate(cell) and cell["preset"] == "Server"):
            yield from ((cell, scored) for scored in models.get(keys.SCORED_MODEL.of(cell), {}).values())


def _task(scored: Summary) -> str:
    """Scores compare only on the same samples. Where the data set is not recorded, a model stands alone."""
    count = (scored["metrics"] or {}).get("samples")
    return ((scored["metrics"] or {}).get("dataset") or scored["benchmark"]) + (
        f" ({count:,} samples)" if count else ""
    )


def _name(cell: Summary) -> str:
    return f"{words.case(cell)} · {words.port(cell)}"
