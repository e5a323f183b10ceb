"""Join databases from many machines into --db."""

import argparse

from npbench.cli import parsing
from npbench.cli.printing import exit_code, print_json, print_table, say


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "databases", nargs="+", metavar="DB", help="databases of npbench or of NPBench; they are only read"
    )
    parsing.add_json(parser)


def execute(parsed: argparse.Namespace) -> int:
    from npbench.results.merge import merge

    added = merge(parsed.databases, parsed.db)
    if parsed.json:
        print_json(added.rows)
    else:
        print_table(added.columns, (list(row.values()) for row in added.records()), right=added.columns[1:])
        anything = any(row["runs"] or row["trials"] for row in added.rows)
        say(f"\nadded to {parsed.db}" if anything else f"\nnothing new for {parsed.db}")
    return exit_code(added.attrs)
