"""What the first result costs, against a call in the steady state."""

from npbench import keys
from npbench.records import BASELINE, LIBRARY_VARIANTS
from npbench.report import matrix
from npbench.report.figures import scales, strips
from npbench.report.figures.sheet import Sheet, short
from npbench.results import words
from npbench.results.summaries import Summary, by_case, cold_start_s, first_result_s, ordered, seconds

_STEADY, _FIRST = "steady state", "first call"
_COLD, _WARM = "load, compile and first call", "the same, from the cache"
_RULER = strips.Ruler(
    "time",
    scales.seconds,
    {
        _STEADY: {"marker": "o", "color": "#0072B2"},
        _COLD: {"marker": "D", "color": "#D55E00", "markersize": 2.8},
        _WARM: {"marker": "D", "color": "#D55E00", "markersize": 2.8, "markerfacecolor": "white"},
        _FIRST: {"marker": "|", "color": "black", "markersize": 5.5, "markeredgewidth": 0.8},
    },
)


def pick(cells: list[Summary], _: str) -> list[Summary]:
    return [cell for cell in cells if cell["status"] == "ok" and cell["median_s"] and cell["first_call_s"]]


def draw(sheet: Sheet, cells: list[Summary], _: str) -> list[Summary]:
    caption = "Loading and the first call are single readings, from each cell's first trial."
    if len(cells) > strips.FEW:
        cells = ordered(
            min(square, key=lambda cell: (cell["variant"] in LIBRARY_VARIANTS, cell["median_s"]))
            for case in by_case(cells)
            for square in keys.Key("framework").groups(case)
        )
        caption += " Each framework has its variant that is fastest in the steady state."
    if any(cold_start_s(cell) is None for cell in cells):
        sheet.notes.append("cached code hides the time to compile; `npbench run --cold` measures it")
    label = matrix.labeller(cells)
    drawn = [
        strips.Strip(
            label(cell),
            cell["framework"],
            words.variant(cell),
            {
                _STEADY: seconds(cell),
                _FIRST: cell["first_call_s"] or 0,
            }
            | ({_WARM: first_result_s(cell)} if cell["cache"] == "warm" else {})
            | ({_COLD: cold} if (cold := cold_start_s(cell)) else {}),
            f"pays back after {words.count(cell['payback_calls'], 'call')}" if cell["payback_calls"] else "",
        )
        for cell in cells
    ]
    columns = {
        cell["framework"]: (short(cell["full_name"], 24), short(cell["version"], 24))
        for cell in sorted(cells, key=lambda cell: (cell["framework"] != BASELINE, cell["framework"]))
    }
    title = f"First call against steady state, preset {cells[0]['preset']}"
    strips.draw(sheet, title, caption, drawn, columns, _RULER)
    return cells
