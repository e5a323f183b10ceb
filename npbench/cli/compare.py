"""Say what got slower or faster between two stored runs, or two databases."""

import argparse
import contextlib
from collections.abc import Iterator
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
    add_accept(parser)
    add_formats(parser)


def add_accept(parser: argparse.ArgumentParser) -> None:
    meaning = "a BENCHMARK[/FRAMEWORK[/VARIANT]] that was removed or changed on purpose; globs work"
    parser.add_argument("--accept", nargs="+", action="extend", default=[], metavar="NAME", help=meaning)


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
    with failing_in_markdown(parsed):
        table = compare(
            parsed.base, parsed.new, threshold=parsed.threshold, accept=parsed.accept, db=parsed.db, **chosen
        )
    return report(table, parsed)


@contextlib.contextmanager
def failing_in_markdown(parsed: argparse.Namespace) -> Iterator[None]:
    """With --markdown, an error is a comment too: an earlier "no regression" must not outlive it."""
    try:
        yield
    except Exception as error:
        if parsed.markdown:
            from npbench.reports import pull_request

            say(pull_request.failure(str(error) or type(error).__name__))
        raise


def report(table: "pd.DataFrame", parsed: argparse.Namespace) -> int:
    from npbench.reports import changes, frames, pull_request

    rows, undecided = frames.records(table), table.attrs.get("undecided", False)
    if parsed.json:
        print_json(rows)
    elif parsed.markdown:
        sides = table.attrs.get("sides", ())
        say(pull_request.comment(rows, table.attrs["notes"], table.attrs["problems"], sides, undecided))
    elif rows:
        print_table(changes.HEADINGS, changes.lines(rows), right=changes.NUMBERS)
        say(f"\n{changes.tally(rows)}")
    code = exit_code(table.attrs)
    if not code and not table.attrs["compared"]:
        say("nothing to compare: no cell is ok in the base and was tried on the new side", error=True)
        return 3
    if not code and undecided:
        say("no verdict: a cell looks slower, but one trial cannot tell that from noise", error=True)
        return 3
    return code
