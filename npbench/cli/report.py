"""Write one HTML page with the heatmap, every cell's details and the history."""

import argparse

from npbench.cli import parsing
from npbench.cli.printing import exit_code, say


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", default="report.html", metavar="FILE", help="the page (default: report.html)"
    )
    parser.add_argument(
        "--unredacted", action="store_true", help="keep absolute paths, hosts' names and workers' output"
    )
    parsing.add_filters(parser)


def execute(parsed: argparse.Namespace) -> int:
    from npbench.api.reporting import write

    _, notes = write(parsed.output, unredacted=parsed.unredacted, **parsing.filters(parsed))
    say(f"wrote {parsed.output}")
    return exit_code({"notes": notes})
