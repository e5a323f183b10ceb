"""The heatmap of one machine, preset and thread limit, with its totals."""

import dataclasses
import itertools
import math
from collections import Counter
from collections.abc import Iterator

from npbench.records import BASELINE, FAILED, has_failed
from npbench.report import matrix, remarks, totals
from npbench.report.matrix import Line, Matrix, Square
from npbench.report.page.contents import View
from npbench.report.page.details import Details
from npbench.results import words
from npbench.results.summaries import Summary, by_case, speedup

_FULL_COLOUR = 100  # the speedup, or slowdown, at which the colour is strongest
_MOST_REMARKS = 12


def panel(group: list[Summary], details: Details) -> View:
    table = matrix.build(group)
    tags = {line.benchmark: details.material.tags_of(_cells(line)[0]) for line in table.lines}
    lines = [_line(line, table, tags[line.benchmark], details) for line in table.lines if not details.full]
    selections = {"": table.lines} | {
        tag: [line for line in table.lines if tag in tags[line.benchmark]]
        for tag in set().union(*tags.values())
    }
    names = _names(table)
    one_benchmark = len(tags) == 1
    sentences = itertools.chain(
        filter(None, map(matrix.fastest, by_case(table.cells) if one_benchmark else ())),
        remarks.crossovers(table.cells),
        remarks.warnings(table.cells),
    )
    return {
        "columns": [
            {"framework": name, "title": names[name], "version": cell["version"] if cell["variant"] else ""}
            for name, cell in table.frameworks.items()
        ],
        "lines": lines,
        "totals": {
            tag: _totals(dataclasses.replace(table, lines=chosen), names)
            for tag, chosen in sorted(selections.items())
            if table.frameworks and not one_benchmark
        },
        "notices": list(_notices(table, group, len(lines))),
        "remarks": list(itertools.islice(sentences, _MOST_REMARKS)),
        "more_remarks": next(sentences, None) is not None,
    }


def _names(table: Matrix) -> dict[str, str]:
    full = [cell["full_name"] for cell in table.frameworks.values()] + ["NumPy"]
    return {
        name: cell["full_name"] if full.count(cell["full_name"]) == 1 else name
        for name, cell in table.frameworks.items()
    }


def _totals(table: Matrix, names: dict[str, str]) -> View:
    found = totals.of(table)
    ports = (cell for line in table.lines for square in line.squares.values() for cell in square.others)
    failed = Counter(cell["framework"] for cell in ports if has_failed(cell))
    counted = {line.label for line in found.common}
    return {
        "any": bool(found.common),
        "common": words.count(totals.benchmarks(found.common), "benchmark"),
        "outside": [line.label for line in table.lines if line.label not in counted],
        "lines": len(table.lines),
        "frameworks": [
            {
                "framework": total.framework,
                "title": names[total.framework],
                "total": words.times(total.speedup) * total.ranked,
                "coverage": total.outcomes[matrix.VALID],
                "failed": failed[total.framework],
            }
            for total in found.ranking
        ],
    }


def _line(line: Line, table: Matrix, tags: list[str], details: Details) -> View:
    base = line.baseline
    return {
        "label": line.label,
        "tags": tags,
        "baseline": {
            "cell": details.add([base]) if base else None,
            "value": line.baseline_s,
            "text": words.seconds(line.baseline_s) or (base["status"] if base else "not run"),
            "failed": base is not None and base["status"] in FAILED,
            "doubtful": base is not None and bool(base["warnings"]),
        },
        "squares": [
            _square(line.squares[name], details) if name in line.squares else None
            for name in table.frameworks
        ],
    }


def _square(square: Square, details: Details) -> View:
    view = {"cell": details.add(square.cells), "failed": square.failed}
    if (shown := square.best or square.library) is None:
        time = words.seconds(square.others[0]["median_s"])
        return view | {"value": None, "text": square.status, "notes": [time] if time else []}
    notes = [
        words.interval(shown["speedup_low"], shown["speedup_high"]),
        shown["variant"] + "*" * (shown["origin"] == "derived"),
        f"lib {words.times(square.library['speedup'])}" if square.best and square.library else "",
    ]
    return view | {
        "value": shown["speedup"],
        "text": words.times(shown["speedup"]),
        "notes": [note for note in notes if note not in ("", "default")],
        "heat": round(100 * min(1, abs(math.log(speedup(shown), _FULL_COLOUR)))),
        "doubtful": bool(shown["warnings"]),
    }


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


def _cells(line: Line) -> list[Summary]:
    return [line.baseline] if line.baseline else next(iter(line.squares.values())).cells
