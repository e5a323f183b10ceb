"""Measure benchmarks, or your own function, on frameworks; validate and store every cell."""

import argparse
from typing import TYPE_CHECKING

from npbench.cli import parsing
from npbench.cli.printing import exit_code, print_json, progress_bar, say

if TYPE_CHECKING:
    import pandas as pd


def configure(parser: argparse.ArgumentParser) -> None:
    parsing.add_work(parser, preset="S")
    parsing.add_sampling(parser)
    parser.add_argument(
        "--latency", action="store_true", help="take 10,000 calls with the collector on, for tails"
    )
    parser.add_argument("--cold", action="store_true", help="neither read nor fill the cache")
    parser.add_argument(
        "--resume", action="store_true", help="finish the last run, or the last with these flags"
    )
    parser.add_argument("--max-memory", type=float, metavar="GIB", help="kill a worker that uses more")
    parser.add_argument(
        "--no-validate", action="store_true", help="time without checking; cells are `unchecked`"
    )
    parser.add_argument("--label", metavar="TEXT", help="a name to find this run by")
    parser.add_argument("--machine", metavar="NAME", help="a name in place of the hardware's fingerprint")


def execute(parsed: argparse.Namespace) -> int:
    from npbench.api.running import run

    same = ("latency", "cold", "resume", "max_memory", "label", "machine", "db")
    with progress_bar() as progress:
        table = run(
            **parsing.work(parsed),
            **parsing.sampling(parsed),
            **{name: getattr(parsed, name) for name in same},
            validate=not parsed.no_validate,
            progress=progress,
        )
    return report(table, parsed.db, parsed.json)


def report(table: "pd.DataFrame", db: str, as_json: bool = False) -> int:
    from npbench.cli.cell_tables import print_cells, tally
    from npbench.reports.frames import records

    cells = records(table)
    if as_json:
        print_json(cells)
        for warning in {cell["settings"].get("warning") for cell in cells} - {
            None
        }:  # The rest are in the JSON.
            say(f"warning: {warning}", error=True)
    else:
        print_cells(cells)
        say(f"{tally(cells) or 'no cells'}; stored in {db} as run {table.attrs['run']}")
    return exit_code(table.attrs)
