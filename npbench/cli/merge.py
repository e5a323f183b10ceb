"""Join databases from many machines into --db."""

import argparse

from npbench.cli import parsing
from npbench.cli.printing import exit_code, print_json, print_table, say


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("databases", nargs="+", metavar="DB", help="ours or NPBench's; they are not changed")
    parsing.add_json(parser)


def execute(parsed: argparse.Namespace) -> int:
    from npbench.api.merging import merge
    from npbench.reports import frames

    table = merge(parsed.databases, db=parsed.db)
    added = frames.records(table)
    if parsed.json:
        print_json(added)
    else:
        print_table(list(table), table.values.tolist(), right=list(table)[1:])
        say(
            f"\nadded to {parsed.db}"
            if table.runs.any() or table.trials.any()
            else f"\nnothing new for {parsed.db}"
        )
    return exit_code(table.attrs)
