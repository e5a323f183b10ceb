"""Serve the database as a live report and as JSON, and take pushes if NPBENCH_TOKEN is set."""

import argparse

from npbench.cli import parsing
from npbench.cli.printing import say


def configure(parser: argparse.ArgumentParser) -> None:
    from npbench.share.options import ServeOptions

    parsing.add_options(parser, ServeOptions)


def execute(parsed: argparse.Namespace) -> int:
    from npbench.share.options import ServeOptions
    from npbench.share.service.serve import serve

    serve(parsing.read_options(parsed, ServeOptions), lambda line: say(line, error=True))
    return 0
