"""Show the latest cells, or those of one run."""

import argparse

from npbench.cli import parsing
from npbench.cli.printing import print_json, say


def configure(parser: argparse.ArgumentParser) -> None:
    parsing.add_filters(parser)
    formats = parser.add_mutually_exclusive_group()
    parsing.add_json(formats)
    formats.add_argument("--csv", action="store_true", help="print CSV")


def execute(parsed: argparse.Namespace) -> int:
    from npbench.api.reading import results
    from npbench.cli.cell_tables import print_cells, tally
    from npbench.reports import frames

    table = results(**parsing.filters(parsed))
    cells = frames.records(table)
    if parsed.json:
        print_json(cells)
    elif parsed.csv:
        print(frames.to_csv(table), end="")
    else:
        print_cells(cells)
        say(tally(cells) or "no cells")
    return 0
