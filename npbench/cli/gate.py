"""Measure two sides now, in interleaved pairs, and fail if the new one is slower, broken or incomplete."""

import argparse

from npbench.cli import compare, infer, parsing
from npbench.cli.printing import progress_bar


def configure(parser: argparse.ArgumentParser) -> None:
    parsing.add_sides(
        parser, "a suite folder, a git revision (REV or FOLDER@REV), or a Python interpreter", threshold=5
    )
    parsing.add_work(parser, preset="S")
    parsing.add_sampling(parser)
    compare.add_accept(parser)
    compare.add_formats(parser)
    models = parser.add_argument_group("models, in place of benchmarks")
    models.add_argument(
        "--model", nargs="+", action="extend", default=[], metavar="NAME", help="names or globs"
    )
    infer.add_test(models)


def execute(parsed: argparse.Namespace) -> int:
    from npbench.api.comparing import gate

    compare.check_formats(parsed)
    with compare.failing_in_markdown(parsed), progress_bar() as progress:
        options = parsing.work(parsed) | parsing.sampling(parsed) | {"accept": parsed.accept}
        options |= {"models": parsed.model, "backends": parsed.backend, "scenario": parsed.scenario}
        options["settings"] = infer.test_settings(parsed)
        table = gate(parsed.base, parsed.new, threshold=parsed.threshold, progress=progress, **options)
    return compare.report(table, parsed)
