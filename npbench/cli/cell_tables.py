"""Cells as a terminal shows them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from npbench.cli.printing import print_table, say
from npbench.records import FAILED
from npbench.reports import matrix, words
from npbench.reports.cells import Summary, by_case

_HEADINGS = (
    "benchmark",
    "framework",
    "variant",
    "origin",
    "status",
    "time",
    "speedup",
    "95% interval",
    "load",
)
_OUTPUT_LINES = 6


def print_cells(cells: list[Summary]) -> None:
    for group in matrix.groups(cells):
        first = group[0]
        say(
            f"preset {first['preset']}, {words.count(first['threads'], 'thread')}, machine {first['machine']}\n"
        )
        print_table(_HEADINGS, map(_row, group), right=_HEADINGS[5:])
        say("")
        cases = by_case(group)
        if len({cell["benchmark"] for cell in group}) == 1:
            for sentence in filter(None, map(matrix.fastest, cases)):
                say(sentence)
        else:
            _print_totals(matrix.build(group))
    print_reasons(cells)
    print_warnings(cells)


def print_warnings(cells: list[Summary]) -> None:
    for warning in sorted(
        {f"{c['framework']}: warning: {w}" for c in cells if (w := c["settings"].get("warning"))}
    ):
        say(warning, error=True)


def print_reasons(cells: Sequence[dict[str, Any]]) -> None:
    """Why each cell is not `ok`; a reason that many of a framework's cells share is said once."""
    shared = defaultdict(list)
    for cell in cells:
        if cell["status"] != "ok":
            shared[words.port(cell), cell["status"], cell["reason"]].append(cell)
    for (port, status, reason), alike in sorted(shared.items(), key=lambda item: item[0][1] in FAILED):
        if status == "unavailable" or len(alike) > 3:
            say(f"{port}: {status}{f' on {len(alike)} benchmarks' * (len(alike) > 1)}: {reason}")
        else:
            for cell in alike:
                say(words.failure(cell))
        if status == "crashed":  # Any other status has its cause in the reason.
            for line in alike[0]["output"].strip().splitlines()[:_OUTPUT_LINES]:
                say(f"    {line}")


def tally(cells: Sequence[dict[str, Any]]) -> str:
    return ", ".join(
        f"{count} {status}" for status, count in Counter(c["status"] for c in cells).most_common()
    )


def _row(cell: Summary) -> tuple[str, ...]:
    return (
        words.case(cell),
        *(cell[name] for name in ("framework", "variant", "origin", "status")),
        words.seconds(cell["median_s"]),
        words.times(cell["speedup"]),
        words.interval(cell["speedup_low"], cell["speedup_high"]),
        words.seconds(cell["load_s"]),
    )


def _print_totals(table: matrix.Matrix) -> None:
    if not table.frameworks:
        return
    mean = f"geometric mean of {len(table.common())}"
    rows = [
        (name, words.times(table.total(name)), f"{table.coverage(name)} of {len(table.lines)}")
        for name in table.frameworks
    ]
    print_table(("best variants", mean, "valid"), rows, right=(mean, "valid"))
    say("")
