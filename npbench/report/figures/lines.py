"""How many lines of the NumPy code each port changes."""

from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize

from npbench.records import LIBRARY_VARIANTS, TIMED
from npbench.report import matrix
from npbench.report.figures import grid
from npbench.report.figures.grid import Box, Grid, Row
from npbench.report.figures.sheet import Sheet
from npbench.results.summaries import Summary, is_baseline

_CAPTION = (
    "Each box has the new or changed lines of the fastest valid written variant, out of its code lines, which "
    "exclude blanks, comments and docstrings. * only derived from the NumPy code, so nothing was changed by hand; "
    "? not validated. The sum covers the rows that every counted framework has, and leaves out lib variants."
)


def pick(cells: list[Summary], _: str) -> list[Summary]:
    return cells if any(cell["lines"] is not None and not is_baseline(cell) for cell in cells) else []


def draw(sheet: Sheet, cells: list[Summary], _: str) -> list[Summary]:
    table = matrix.build(cells)
    label = matrix.labeller(cells)
    rows, counts = [], []
    fullest: dict[object, matrix.Line] = {}  # One size of a sweep is enough.
    for line in table.lines:
        fullest[line.benchmark] = max(
            fullest.get(line.benchmark, line), line, key=lambda one: len(one.squares)
        )
    for line in fullest.values():
        squares = [line.squares.get(name) for name in table.frameworks]
        counts.append([_counted(square) for square in squares])
        reference = line.baseline and line.baseline["lines"]
        rows.append(
            Row(
                label(line.cell | {"overrides": ""}),
                str(reference or ""),
                list(map(_box, squares, counts[-1])),
            )
        )
    counted = [any(column) for column in zip(*counts, strict=True)]
    common = [ports for ports in counts if list(map(bool, ports)) == counted]
    totals = [_sum([cell for ports in common if (cell := ports[place])]) for place in range(len(counted))]
    ticks = {0: "none", 0.5: "half\nof a port's lines are new or changed", 1: "all"}
    grid.draw(
        sheet,
        "Lines changed against NumPy",
        _CAPTION,
        Grid(
            ("NumPy", "code lines"),
            grid.headings(table),
            rows,
            Row(f"Sum of {len(common)}", "", totals),
            ScalarMappable(Normalize(0, 1), "Blues"),
            ticks,
        ),
    )
    return table.cells


def _counted(square: matrix.Square | None) -> Summary | None:
    """The fastest variant that ran, a validated and a written one first. A count needs no baseline."""
    ran = [
        cell
        for cell in (square.cells if square else ())
        if cell["status"] in TIMED and cell["variant"] not in LIBRARY_VARIANTS
        if cell["lines"] and cell["lines_changed"] is not None
    ]
    return min(
        ran, key=lambda c: (c["status"] != "ok", c["origin"] == "derived", c["median_s"] or 0), default=None
    )


def _box(square: matrix.Square | None, cell: Summary | None) -> Box:
    if cell is not None:
        marks = "*" * (cell["origin"] == "derived") + "?" * (cell["status"] != "ok")
        return _share([cell], cell["variant"], marks)
    if square and any(other["status"] in TIMED for other in square.cells):
        return Box("not counted")
    return grid.blank(square)


def _sum(ports: list[Summary]) -> Box:
    if not ports:
        return Box("none")
    return _share(ports)


def _share(ports: list[Summary], variant: str = "", marks: str = "") -> Box:
    changed, lines = (
        sum(cell["lines_changed"] or 0 for cell in ports),
        sum(cell["lines"] or 0 for cell in ports),
    )
    return Box(f"{changed:,}", changed / lines, f"of {lines:,}", variant, marks)
