"""Measure benchmarks, or your own function, on frameworks; validate and store every cell."""

import argparse
from collections.abc import Mapping
from typing import Any

from npbench.cli import parsing, trace_flags
from npbench.cli.printing import exit_code, print_json, progress_bar, say


def configure(parser: argparse.ArgumentParser) -> None:
    parsing.add_work(parser, preset="S")
    parsing.add_sampling(parser)
    parser.add_argument(
        "--latency", action="store_true", help="take 10,000 calls with the collector on, for tails"
    )
    parser.add_argument("--cold", action="store_true", help="neither read nor fill the cache")
    parser.add_argument(
        "-j", "--jobs", type=int, default=1, metavar="N", help="compile N ports at once, before timing them"
    )
    parser.add_argument("--max-memory", type=float, metavar="GIB", help="kill a worker that uses more")
    parser.add_argument(
        "--no-validate", action="store_true", help="time without checking; cells are `unchecked`"
    )
    parsing.add_execution(parser)
    trace_flags.add(parser)


def execute(parsed: argparse.Namespace) -> int:
    from npbench.api.running import run
    from npbench.reports.frames import records

    same = ("latency", "cold", "jobs", "max_memory")
    with progress_bar() as progress:
        table = run(
            **parsing.work(parsed),
            **parsing.sampling(parsed),
            **parsing.execution(parsed),
            **trace_flags.options(parsed),
            **{name: getattr(parsed, name) for name in same},
            validate=not parsed.no_validate,
            progress=progress,
        )
    return report(records(table), table.attrs, parsed.db, parsed.json)


def report(cells: list[dict[str, Any]], attrs: Mapping[Any, Any], db: str, as_json: bool = False) -> int:
    from npbench.cli.cell_tables import print_cells, tally

    if as_json:
        print_json(cells)
        # The other warnings are in the JSON.
        for warning in {cell["settings"].get("warning") for cell in cells} - {None}:
            say(f"warning: {warning}", error=True)
    else:
        print_cells(cells)
        say(f"{tally(cells) or 'no cells'}; stored in {db} as run {attrs['run']}")
    return exit_code(attrs)
