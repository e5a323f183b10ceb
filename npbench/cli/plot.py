"""Draw a figure: the heatmap of speedups, scaling, latency tails, a Pareto front and more."""

import argparse

from npbench.cli import parsing
from npbench.cli.printing import exit_code, say


def configure(parser: argparse.ArgumentParser) -> None:
    from npbench.report.options import PlotOptions

    parsing.add_options(parser, PlotOptions)


def execute(parsed: argparse.Namespace) -> int:
    from npbench.report.options import PlotOptions
    from npbench.report.plot import plot

    options = parsing.read_options(parsed, PlotOptions)
    found = plot(options)
    say(f"wrote {options.file}")
    return exit_code(found.attrs)
