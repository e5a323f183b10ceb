"""Draw a figure: the heatmap of speedups, scaling, latency tails, a Pareto front and more."""

import argparse

from npbench.cli import parsing
from npbench.cli.printing import exit_code, say

_KINDS = ("heatmap", "derived", "lines", "scaling", "latency", "first-call", "pareto")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", metavar="FILE", help=".png, .pdf or .svg (default: KIND.png)")
    parser.add_argument("--kind", choices=_KINDS, default="heatmap", help="(default: heatmap)")
    parser.add_argument(
        "--baseline",
        default="numpy",
        metavar="FRAMEWORK[/VARIANT]",
        help="what the heatmap divides by (default: numpy)",
    )
    parser.add_argument(
        "--against",
        metavar="AXIS",
        help="for scaling: size, threads or a parameter; for pareto: memory, compile or accuracy",
    )
    parsing.add_filters(parser)


def execute(parsed: argparse.Namespace) -> int:
    from npbench.api.plotting import draw

    output = f"{parsed.kind}.png" if parsed.output is None else parsed.output
    _, notes = draw(output, parsed.kind, parsed.baseline, parsed.against, parsing.filters(parsed))
    say(f"wrote {output}")
    return exit_code({"notes": notes})
