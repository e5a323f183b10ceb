"""Cells as a terminal shows them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from npbench.cli.model_tables import print_models
from npbench.cli.printing import print_table, say
from npbench.records import FAILED
from npbench.reports import matrix, remarks, tables, words
from npbench.reports.cells import Summary, by_case, is_model

_OUTPUT_LINES = 6


def print_cells(cells: list[Summary]) -> None:
    print_models([cell for cell in cells if is_model(cell)])
    cells = [cell for cell in cells if not is_model(cell)]
    for group in matrix.groups(cells):
        print_titled(tables.of_cells(group))
        sentences = []
        if group[0]["mode"] == "latency":
            sentences = [remarks.tail_cause(cell) for cell in group if cell["latency"]]
        elif group[0]["mode"] == "plain" and len({cell["benchmark"] for cell in group}) == 1:
            sentences = [matrix.fastest(case) for case in by_case(group)]
        elif group[0]["mode"] == "plain":
            _print_totals(matrix.build(group))
            sentences = list(remarks.outdated(group))
        for sentence in filter(None, sentences):
            say(sentence)
    for sentence in remarks.crossovers(cells):
        say(sentence)
    print_reasons(cells)
    for warning in remarks.warnings(cells):
        say(warning)


def print_titled(table: tables.Table) -> None:
    say(f"{table.title}\n")
    print_table(table.headings, table.rows, right=table.right)
    say("")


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


def _print_totals(table: matrix.Matrix) -> None:
    if not any(map(table.coverage, table.frameworks)):
        return
    mean = f"geometric mean of {len(table.common())}"
    rows = [
        (name, words.times(table.total(name)), f"{table.coverage(name)} of {len(table.lines)}")
        for name in table.frameworks
    ]
    print_table(("best variants", mean, "valid"), rows, right=(mean, "valid"))
    say("")
