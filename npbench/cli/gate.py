"""Measure two sides now, call by call in turns, and fail if the new one is slower, broken or incomplete."""

import argparse

from npbench.cli import compare, parsing
from npbench.cli.printing import progress_bar


def configure(parser: argparse.ArgumentParser) -> None:
    from npbench.models.options import LoadOptions
    from npbench.regress.options import GateOptions

    parsing.add_options(parser, GateOptions)
    compare.add_formats(parser)
    parsing.add_options(parser.add_argument_group("LoadGen's settings, with --model"), LoadOptions)


def execute(parsed: argparse.Namespace) -> int:
    from npbench.models.options import LoadOptions
    from npbench.regress.gate import gate
    from npbench.regress.options import GateOptions

    compare.check_formats(parsed)
    parsed.db = parsed.db if "names_db" in parsed else None
    with compare.failing_in_markdown(parsed), progress_bar() as progress:
        load = {
            name: value for name, value in parsing.given(parsed, LoadOptions).items() if value is not False
        }
        found = gate(parsing.read_options(parsed, GateOptions, settings=load, progress=progress))
    return compare.report(found, parsed)
