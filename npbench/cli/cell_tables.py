"""Cells as a terminal shows them."""

from npbench.cli.model_tables import print_models
from npbench.cli.printing import print_table, say
from npbench.cli.statuses import print_reasons
from npbench.records import RANKED_MODES
from npbench.report import matrix, remarks, tables
from npbench.results.summaries import Summary, by_case, is_model


def print_cells(cells: list[Summary]) -> None:
    print_models([cell for cell in cells if is_model(cell)])
    cells = [cell for cell in cells if not is_model(cell)]
    for group in matrix.groups(cells):
        print_titled(tables.of_cells(group))
        sentences = []
        if group[0]["mode"] == "latency":
            sentences = [remarks.tail_cause(cell) for cell in group if cell["latency"]]
        elif group[0]["mode"] in RANKED_MODES:
            sentences = [matrix.fastest(case) for case in by_case(matrix.current(group))]
            if len({cell["benchmark"] for cell in group}) > 1:
                _print_totals(tables.of_totals(matrix.build(group)))
            sentences += remarks.outdated(group)
        for sentence in filter(None, sentences):
            say(sentence)
    for sentence in remarks.crossovers(cells):
        say(sentence)
    print_reasons(cells)
    for warning in (*remarks.limits(cells), *remarks.warnings(cells)):
        say(warning)


def print_titled(table: tables.Table) -> None:
    say(f"{table.title}\n")
    print_table(table.headings, table.rows, right=table.right)
    say("")


def _print_totals(table: tables.Table) -> None:
    if matrix.VALID in table.headings:
        print_table(table.headings, table.rows, right=table.right)
        say("")
