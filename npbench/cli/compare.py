"""Say what got slower or faster between two stored runs, or two databases."""

import argparse
from typing import TYPE_CHECKING

from npbench.cli import parsing
from npbench.cli.printing import exit_code, print_json, print_table, say
from npbench.errors import UsageError

if TYPE_CHECKING:
    import pandas as pd


def configure(parser: argparse.ArgumentParser) -> None:
    parsing.add_sides(parser, "a run's id, a label, `last`, or a database file", threshold=10)
    parsing.add_selection(parser)
    parsing.add_json(parser)
    add_formats(parser)


def add_formats(parser: argparse.ArgumentParser) -> None:
    """What `report` reads besides --json."""
    parser.add_argument(
        "--markdown", action="store_true", help="print a pull-request comment, for `npbench comment`"
    )


def check_formats(parsed: argparse.Namespace) -> None:
    """To be called before any work is done."""
    if parsed.json and parsed.markdown:
        raise UsageError("--json and --markdown would both print to standard output; choose one")


def execute(parsed: argparse.Namespace) -> int:
    from npbench.api.comparing import compare

    check_formats(parsed)
    chosen = {"benchmarks": parsed.benchmark, "frameworks": parsed.framework, "suites": parsed.suite}
    return report(
        compare(parsed.base, parsed.new, threshold=parsed.threshold, db=parsed.db, **chosen), parsed
    )


def report(table: "pd.DataFrame", parsed: argparse.Namespace) -> int:
    from npbench.reports import changes, frames, pull_request

    rows = frames.records(table)
    if parsed.json:
        print_json(rows)
    elif parsed.markdown:
        say(pull_request.comment(rows, table.attrs["notes"], table.attrs["problems"]))
    elif rows:
        print_table(changes.HEADINGS, changes.lines(rows), right=changes.NUMBERS)
        say(f"\n{changes.tally(rows)}")
    code = exit_code(table.attrs)
    if not code and not table.attrs["compared"]:
        say("nothing to compare: no cell is ok in the base and was tried on the new side", error=True)
        return 3
    return code
