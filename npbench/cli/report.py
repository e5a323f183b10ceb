"""Write one HTML page with the heatmap, every cell's details and the history."""

import argparse

from npbench.cli import parsing
from npbench.cli.printing import exit_code, say


def configure(parser: argparse.ArgumentParser) -> None:
    from npbench.report.options import ReportOptions

    parsing.add_options(parser, ReportOptions)


def execute(parsed: argparse.Namespace) -> int:
    from npbench.report.options import ReportOptions
    from npbench.report.page.write import report

    options = parsing.read_options(parsed, ReportOptions)
    found = report(options)
    say(f"wrote {options.output}")
    return exit_code(found.attrs)
