"""Draw the heatmap of speedups over NumPy."""

import argparse

from npbench.cli import parsing
from npbench.cli.printing import exit_code, say


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", default="heatmap.png", metavar="FILE", help=".png, .pdf or .svg")
    parsing.add_filters(parser)


def execute(parsed: argparse.Namespace) -> int:
    from npbench.api.reading import plot

    table = plot(parsed.output, **parsing.filters(parsed))
    say(f"wrote {parsed.output}")
    return exit_code(table.attrs)
