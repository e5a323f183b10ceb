"""Cells as a terminal shows them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from npbench.cli.printing import print_table, say
from npbench.records import FAILED
from npbench.reports import matrix, remarks, words
from npbench.reports.cells import Summary, by_case
from npbench.stats.tails import PERCENTILES

_NAMES = ("benchmark", "framework", "variant", "origin", "status")
_PLAIN = ("time", "speedup", "95% interval", "load", "pays back", "memory")
_LATENCY = ("calls", *PERCENTILES, "max", "CPU time", "allocates", "calls paused", "memory")
_OUTPUT_LINES = 6


def print_cells(cells: list[Summary]) -> None:
    for group in matrix.groups(cells):
        first = group[0]
        say(
            f"preset {first['preset']}, {words.count(first['threads'], 'thread')}, machine {first['machine']}\n"
        )
        headings, figures = (_LATENCY, _latency) if first["mode"] == "latency" else (_PLAIN, _plain)
        rows = [(words.case(cell), *(cell[name] for name in _NAMES[1:]), *figures(cell)) for cell in group]
        print_table((*_NAMES, *headings), rows, right=headings)
        say("")
        if first["mode"] == "latency":
            sentences = [remarks.tail_cause(cell) for cell in group if cell["latency"]]
        elif len({cell["benchmark"] for cell in group}) == 1:
            sentences = [matrix.fastest(case) for case in by_case(group)]
        else:
            sentences = []
            _print_totals(matrix.build(group))
        for sentence in filter(None, sentences):
            say(sentence)
    for sentence in remarks.crossovers(cells):
        say(sentence)
    print_reasons(cells)
    for warning in remarks.warnings(cells):
        say(warning)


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


def _plain(cell: Summary) -> tuple[str, ...]:
    return (
        words.seconds(cell["median_s"]),
        words.times(cell["speedup"]),
        words.interval(cell["speedup_low"], cell["speedup_high"]),
        words.seconds(cell["load_s"]) + " cached" * (cell["cache"] == "warm"),
        words.count(cell["payback_calls"], "call") if cell["payback_calls"] else "",
        words.size(cell["peak_memory"]),
    )


def _latency(cell: Summary) -> tuple[str, ...]:
    tail = cell["latency"]
    if tail is None:
        return ("",) * len(_LATENCY)
    return (
        f"{cell['samples']:,}",
        *(words.seconds(tail["percentiles_s"].get(name)) for name in (*PERCENTILES, "max")),
        words.seconds(tail["cpu_s"]),
        words.size(tail["allocated_bytes"]),
        ", ".join(f"gen{pause['generation']}: {pause['calls_hit']:,}" for pause in tail["pauses"]) or "none",
        words.size(cell["peak_memory"]),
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
