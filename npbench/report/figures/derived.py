"""What porting by hand buys: the best derived variant against the best of all."""

import statistics

from npbench import keys
from npbench.records import LIBRARY_VARIANTS
from npbench.report import matrix
from npbench.report.figures import grid, scales, strips
from npbench.report.figures.sheet import Sheet
from npbench.results import words
from npbench.results.summaries import Summary, by_case, is_baseline, speedup, time_ratio

_DERIVED, _WRITTEN, _BEHIND = "best derived", "written, and the best", "written, but slower"
_RULER = strips.Ruler(
    "speedup over NumPy",
    scales.times,
    {
        _BEHIND: {"marker": "o", "color": "#0072B2", "markerfacecolor": "white"},
        _WRITTEN: {"marker": "o", "color": "#0072B2"},
        _DERIVED: {"marker": "D", "color": "#D55E00", "markersize": 2.6},
    },
    guide=1,
)


def pick(cells: list[Summary], _: str) -> list[Summary]:
    """The best variant of each origin, for the frameworks that have both on some benchmark."""
    ranked = [
        cell
        for cell in sorted(cells, key=lambda cell: cell["speedup"] or 0)
        if cell["speedup"] and not is_baseline(cell) and cell["variant"] not in LIBRARY_VARIANTS
    ]
    squares = [
        {cell["origin"]: cell for cell in square}
        for case in by_case(ranked)
        for square in keys.Key("framework").groups(case)
    ]
    compared = {square["derived"]["framework"] for square in squares if len(square) == 2}
    return [cell for square in squares for cell in square.values() if cell["framework"] in compared]


def draw(sheet: Sheet, cells: list[Summary], _: str) -> list[Summary]:
    table = matrix.build(cells)
    drawn = []
    gains: dict[str, dict[str, list[float]]] = {name: {} for name in table.frameworks}
    for line in table.lines:
        for name, square in line.squares.items():
            pair = {cell["origin"]: cell for cell in square.ranked}
            derived, written = pair.get("derived"), pair.get("written")
            marks = {_DERIVED: speedup(derived)} if derived else {}
            if written:
                marks[_WRITTEN if written is square.best else _BEHIND] = speedup(written)
            if derived and written:
                gain = max(1, speedup(written) / speedup(derived))
                gains[name].setdefault(line.benchmark, []).append(gain)
            drawn.append(strips.Strip(line.label, name, name, marks, _note(derived, written)))

    columns, means = {}, []
    for name, (heading, _) in zip(table.frameworks, grid.headings(table), strict=True):
        mean = words.times(statistics.geometric_mean(map(statistics.geometric_mean, gains[name].values())))
        columns[name] = heading, f"porting buys {mean} on {len(gains[name])}"
        means.append(f"{heading} {mean} on {words.count(len(gains[name]), 'benchmark')}")
    caption = (
        "Derived variants are made from the NumPy code, and written ones by hand. What porting buys is the "
        "geometric mean of the best variant's speedup over the best derived one's, where both origins are valid: "
        f"{', '.join(means)}. Frameworks that never have both, and lib variants, are left out."
    )
    title = f"Derived against best, preset {cells[0]['preset']}"
    strips.draw(sheet, title, caption, drawn, columns, _RULER)
    return table.cells


def _note(derived: Summary | None, written: Summary | None) -> str:
    if not (derived and written):
        return f"no valid {'written' if derived else 'derived'} variant"
    gain = speedup(written) / speedup(derived)
    lead = time_ratio(derived, written)
    noise = ", within the noise" if lead.low and lead.high and lead.low <= 1 <= lead.high else ""
    return f"{written['variant']} is {words.times(gain)} as fast as {derived['variant']}{noise}"
