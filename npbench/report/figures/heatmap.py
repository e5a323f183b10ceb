"""Each framework's best speedup on each benchmark."""

from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm

from npbench.records import BASELINE
from npbench.report import matrix, remarks, totals
from npbench.report.figures import grid
from npbench.report.figures.grid import Box, Grid, Row
from npbench.report.figures.sheet import Sheet, short
from npbench.results import words
from npbench.results.summaries import Summary

_MOST_NAMED = 12


def pick(cells: list[Summary], baseline: str) -> list[Summary]:
    """Without NumPy's own cells there may still be a baseline, from an earlier run."""
    return cells if baseline == BASELINE or any(matrix.is_named(cell, baseline) for cell in cells) else []


def draw(sheet: Sheet, cells: list[Summary], baseline: str) -> list[Summary]:
    table = matrix.build(cells, baseline)
    framework, slash, variant = baseline.partition("/")
    own = [cell for cell in cells if matrix.is_named(cell, baseline)]
    name = "NumPy" if baseline == BASELINE else short(own[0]["full_name"] + slash + variant, 24)
    rows = [
        Row(line.label, _time(line), [_box(line, column) for column in table.frameworks])
        for line in table.lines
    ]
    found = totals.of(table)
    if lacking := sum(line.baseline_s is None for line in table.lines):
        sheet.notes.append(
            f"no valid baseline for {lacking} of {words.count(len(rows), 'row')}; "
            f"measure {framework} with the same parameters, threads and NumPy, or choose another --baseline"
        )
    sheet.notes += remarks.drift(table.cells)
    ticks = {0.01: "≤ 0.01×\nslower", 0.1: "0.1×", 1: f"1×\n{name}", 10: "10×", 100: "≥ 100×\nfaster"}
    grid.draw(
        sheet,
        f"Speedup over {name}, preset {cells[0]['preset']}",
        _caption(table, found, name, own),
        Grid(
            (name, "time per call"),
            grid.headings(table),
            rows,
            Row(
                f"Geometric mean of {totals.benchmarks(found.common)}",
                "",
                list(map(_total, found.each.values())),
            ),
            # ColorBrewer's orange-purple, which every common colour blindness leaves distinct.
            ScalarMappable(LogNorm(1 / 100, 100, clip=True), "PuOr"),
            ticks,
        ),
    )
    return table.cells


def _time(line: matrix.Line) -> str:
    return words.seconds(line.baseline_s) or (line.baseline["status"] if line.baseline else "not run")


def _total(total: totals.Total) -> Box:
    if total.lines and not total.ranked:
        return Box(words.times(total.speedup), None, f"of {total.benchmarks} only†")
    failed = total.outcomes["failed"]
    tally = f"{total.outcomes[matrix.VALID]} valid" + f", {failed} ✗" * bool(failed)
    return Box(words.times(total.speedup) or "none", total.speedup, tally)


def _box(line: matrix.Line, framework: str) -> Box:
    square = line.squares.get(framework)
    if square is None or (cell := square.best or square.library) is None:
        return grid.blank(square)
    interval = words.interval(cell["speedup_low"], cell["speedup_high"]).removesuffix("×")
    marks = "*" * (cell["origin"] == "derived") + "✗" * square.failed
    marks += "‡" * bool(matrix.own_baseline(cell, line.baseline_s))
    return Box(words.times(cell["speedup"]), cell["speedup"], interval, cell["variant"], marks)


def _caption(table: matrix.Matrix, found: totals.Totals, name: str, own: list[Summary]) -> str:
    intervals = any(cell["speedup_low"] is not None for cell in table.cells)
    sentences = [
        "Each box has the fastest valid variant"
        + (" and its 95% interval" if intervals else " (one trial gives no interval)")
        + "; * derived from the NumPy code; ✗ a variant failed.",
        "The mean covers the benchmarks on which every ranked framework is valid, and leaves out lib variants.",
    ]
    if len(totals.counted(table.lines)) < len(table.lines):
        sentences.append("A benchmark with a row at the preset's size counts by that row alone.")
    if any(total.lines and not total.ranked for total in found.ranking):
        sentences.append("† Valid on too few of them to be ranked, so its mean covers its own benchmarks.")
    divided = [
        f"{short(line.label)} · {cell['framework']} {seconds}"
        for line in table.lines
        for square in line.squares.values()
        if (cell := square.best or square.library) and (seconds := matrix.own_baseline(cell, line.baseline_s))
    ]
    if divided:
        sentences.append(f"‡ Over {name}'s time in its own run, not the one at the left: {_some(divided)}.")
    if table.baseline != BASELINE:
        chosen = "" if "/" in table.baseline else ", its fastest valid variant in each row"
        sentences.append(f"The baseline is {name} {max(cell['version'] for cell in own)}{chosen}.")
    libraries = [
        f"{short(line.label)} · {words.port(square.library)} {words.times(square.library['speedup'])}"
        for line in table.lines
        for square in line.squares.values()
        if square.best and square.library
    ]
    if libraries:
        sentences.append(f"Handed to a library: {_some(libraries)}.")
    return " ".join(sentences)


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)
    return ", ".join(names[:_MOST_NAMED]) + more
