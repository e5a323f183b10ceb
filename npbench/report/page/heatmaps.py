"""The heatmap of one machine, preset, dtype and thread limit, and what its totals are made from."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator

from npbench import keys
from npbench.records import BASELINE, FAILED, framework_of
from npbench.report import matrix, remarks, tables, totals
from npbench.report.matrix import Line, Matrix
from npbench.report.page.contents import View
from npbench.report.page.details import Details
from npbench.report.page.facets import address
from npbench.results import words
from npbench.results.series import FAMILY
from npbench.results.summaries import Summary, by_case, speedup

_FULL_COLOUR = 100  # the speedup, or slowdown, at which the colour is strongest
_MOST_REMARKS = 12
_SIZES = keys.RIVALS - "overrides"


def panel(group: list[Summary], details: Details) -> View:
    table = matrix.build(group)
    counted = totals.counted(table.lines)
    leading = set(map(id, counted))
    lines: list[View] = [
        _line(line, table, details) | {"folded": id(line) not in leading}
        for line in table.lines
        if not details.full
    ]
    squares = [square for line in lines for square in line["squares"]]
    one_benchmark = totals.benchmarks(table.lines) == 1
    sentences = itertools.chain(
        filter(None, map(matrix.fastest, by_case(table.cells) if one_benchmark else ())),
        remarks.warnings(table.cells),
    )
    names = titles(list(table.frameworks.values()))
    columns = [
        {
            "name": name,
            "framework": framework_of(name),
            "title": names[name],
            "version": cell["version"] * bool(cell["variant"]),
        }
        for name, cell in table.frameworks.items()
    ]
    has_totals = columns and not one_benchmark
    return {
        "columns": columns,
        "lines": lines,
        "folded": Counter(line["sizes"] for line in lines if line["folded"]),
        "totals": has_totals
        and {"columns": columns, "lines": [_outcomes(line, table, details) for line in counted]},
        "plain_totals": has_totals and tables.of_totals(table),
        "marks": {mark for one in (*squares, *(line["baseline"] for line in lines)) for mark in one["marks"]},
        "notices": list(_notices(table, group, len(lines))),
        "remarks": list(itertools.islice(sentences, _MOST_REMARKS)),
        "more_remarks": next(sentences, None) is not None,
    }


def titles(cells: list[Summary]) -> dict[str, str]:
    """What to call each of these cells' frameworks: by its full name, unless another or the baseline has that too."""
    full = {cell["framework"]: cell["full_name"] for cell in cells}
    taken = Counter([*full.values(), "NumPy"])
    return {name: title if taken[title] == 1 else name for name, title in full.items()}


def _outcomes(line: Line, table: Matrix, details: Details) -> list[object]:
    """The benchmark, and for each column the speedup that counts, or why there is none."""
    best = {name: speedup(square.best) for name, square in line.squares.items() if square.best}
    return [
        details.facets.benchmark(line.cell),
        *(best.get(name) or line.outcome(name) for name in table.frameworks),
    ]


def _line(line: Line, table: Matrix, details: Details) -> View:
    base = line.baseline
    speeds = {name: speedup(square.best) for name, square in line.squares.items() if square.best}
    speeds |= {"": 1.0} if line.baseline_s else {}
    ranks = {name: rank for rank, name in enumerate(sorted(speeds, key=lambda name: -speeds[name]), 1)}
    return {
        "label": line.label,
        "benchmark": details.facets.benchmark(line.cell),
        "sizes": address(line.cell, _SIZES),
        "baseline": {
            "cell": details.add([base]) if base else details.add_missing(line.cell, None),
            "rank": ranks.get(""),
            "value": line.baseline_s,
            "text": words.seconds(line.baseline_s) or (base["status"] if base else matrix.NOT_RUN),
            "look": "bad" if base and base["status"] in FAILED else "baseline",
            "marks": _marks(failed=base and base["status"] in FAILED, doubtful=base and base["warnings"]),
            "notes": [],
        },
        "squares": [
            {"rank": ranks.get(name), "value": None, "notes": [], "marks": []}
            | _square(line, column, details)
            for name, column in table.frameworks.items()
        ],
    }


def _square(line: Line, column: Summary, details: Details) -> View:
    if (square := line.squares.get(column["framework"])) is None:
        text = line.outcome(column["framework"])
        return {"cell": details.add_missing(line.cell, column), "text": text, "look": "absent"}
    view = {"cell": details.add(square.cells, FAMILY)}
    if (shown := square.best or square.library) is None:
        time = words.seconds(square.others[0]["median_s"])
        look = "bad" if square.failed else "unranked"
        return view | {
            "text": square.status,
            "look": look,
            "notes": [time] * bool(time),
            "marks": _marks(failed=square.failed),
        }
    own = matrix.own_baseline(shown, line.baseline_s)
    interval = words.interval(shown["speedup_low"], shown["speedup_high"])
    derived = shown["origin"] == "derived"
    notes = [
        f"over {own}" * bool(own),
        interval,
        shown["variant"] + "*" * derived,
        f"lib {words.times(square.library['speedup'])}" if square.best and square.library else "",
    ]
    heat = round(100 * min(1, abs(math.log(speedup(shown), _FULL_COLOUR))))
    return view | {
        "value": shown["speedup"],
        "text": words.times(shown["speedup"]),
        "notes": [note for note in notes if note not in ("", "default")],
        "look": "faster" + " deep" * (heat > 62) if speedup(shown) > 1 else "slower",
        "heat": heat,
        "marks": _marks(
            failed=square.failed, doubtful=shown["warnings"], own=own, interval=interval, derived=derived
        ),
    }


def _marks(**found: object) -> list[str]:
    """Those of the legend's entries that a square needs."""
    return [name for name, present in found.items() if present]


def _notices(table: Matrix, group: list[Summary], drawn: int) -> Iterator[str]:
    if missing := sum(line.baseline_s is None for line in table.lines):
        yield (
            f"No valid NumPy baseline for {missing:,} of {words.count(len(table.lines), 'row')}, so they have "
            f"no speedup; a run with -f {BASELINE} measures one."
        )
    if not table.frameworks:
        yield "Only NumPy is here; a run of another framework adds a column."
    for remark in (*remarks.outdated(group), *remarks.drift(table.cells)):
        yield f"{remark[0].upper()}{remark[1:]}."
    if drawn < len(table.lines):
        yield f"The page has room for {drawn:,} of these {len(table.lines):,} rows; totals cover them all."
    if any(cell["speedup"] and cell["trials"] == 1 for cell in table.cells):
        yield "Cells of one trial have no interval; a run with --trials 3 gives one."
