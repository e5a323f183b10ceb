"""Say what got slower or faster between two stored runs or databases, or since a server's results."""

import argparse
import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

from npbench.cli import parsing
from npbench.cli.printing import exit_code, print_json, print_table, say
from npbench.errors import UsageError

if TYPE_CHECKING:
    from npbench.records import Findings
    from npbench.regress.changes import Change


def configure(parser: argparse.ArgumentParser) -> None:
    from npbench.regress.options import CompareOptions

    parsing.add_options(parser, CompareOptions)
    add_formats(parser)


def add_formats(parser: argparse.ArgumentParser) -> None:
    """What `report` reads."""
    parsing.add_json(parser)
    parser.add_argument(
        "--markdown", action="store_true", help="print a pull-request comment, for `npbench comment`"
    )


def check_formats(parsed: argparse.Namespace) -> None:
    """To be called before any work is done."""
    if parsed.json and parsed.markdown:
        raise UsageError("--json and --markdown would both print to standard output; choose one")


def execute(parsed: argparse.Namespace) -> int:
    from npbench.regress.options import CompareOptions
    from npbench.share.remote_base import compare

    check_formats(parsed)
    with failing_in_markdown(parsed):
        found = compare(parsing.read_options(parsed, CompareOptions))
    return report(found, parsed)


@contextlib.contextmanager
def failing_in_markdown(parsed: argparse.Namespace) -> Iterator[None]:
    """With --markdown, an error is a comment too: an earlier "no regression" must not outlive it."""
    try:
        yield
    except Exception as error:
        if parsed.markdown:
            from npbench.regress import comment_text

            say(comment_text.failure(str(error) or type(error).__name__))
        raise


def report(found: "Findings[Change]", parsed: argparse.Namespace) -> int:
    from npbench.regress import changes, comment_text

    rows, undecided = found.rows, found.attrs.get("undecided", False)
    if parsed.json:
        print_json(rows)
    elif parsed.markdown:
        sides = found.attrs.get("sides", ())
        say(comment_text.comment(rows, found.attrs["notes"], found.attrs["problems"], sides, undecided))
    elif rows:
        print_table(changes.HEADINGS, changes.lines(rows), right=changes.NUMBERS)
        say(f"\n{changes.tally(rows)}")
    code = exit_code(found.attrs)
    if not code and not found.attrs["compared"]:
        say("nothing to compare: no cell is ok in the base and was tried on the new side", error=True)
        return 3
    if not code and undecided:
        say("no verdict: a cell looks slower, but one trial cannot tell that from noise", error=True)
        return 3
    return code
