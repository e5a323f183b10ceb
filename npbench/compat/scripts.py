"""NPBench's scripts, with their flags."""

import argparse
from typing import Any

from npbench.cli import run
from npbench.cli.parsing import Parser, add_places
from npbench.cli.printing import exit_code, progress_bar, say
from npbench.compat.booleans import str2bool


def run_benchmark() -> int:
    parser = Parser(description="Measure one benchmark on one framework.")
    parser.add_argument("-b", "--benchmark", required=True, help="the descriptor's file name")
    parser.set_defaults(ignore_errors=True)
    return _run(parser)


def run_framework() -> int:
    parser = Parser(description="Measure every benchmark on one framework.")
    parser.add_argument("--ignore-errors", **_boolean(True), help="go on after a failed cell")
    parser.set_defaults(benchmark=None)
    return _run(parser)


def plot_results() -> int:
    parser = Parser(description="Write the heatmap of speedups to heatmap.pdf.")
    parser.add_argument("-p", "--preset", nargs="?", default="S", const="S", help="(default: S)")
    return _plot(parser, "heatmap")


def plot_lines() -> int:
    parser = Parser(
        description="Write each port's code lines, and those changed against NumPy, to lines.pdf."
    )
    parser.add_argument("-p", "--preset", help="(default: the one measured last)")
    return _plot(parser, "lines")


def _plot(parser: argparse.ArgumentParser, kind: str) -> int:
    add_places(parser)
    parsed = parser.parse_args()

    from npbench.report.options import PlotOptions
    from npbench.report.plot import plot

    drawn = plot(
        PlotOptions(f"{kind}.pdf", kind=kind, preset=parsed.preset, db=parsed.db, suites=parsed.suite)
    )
    say(f"wrote {kind}.pdf")
    return exit_code(drawn.attrs)


def _boolean(default: bool) -> dict[str, Any]:
    return {"type": str2bool, "nargs": "?", "default": default, "const": True, "metavar": "BOOL"}


def _run(parser: argparse.ArgumentParser) -> int:
    parser.add_argument("-f", "--framework", default="numpy", help="(default: numpy)")
    parser.add_argument("-p", "--preset", default="S", help="(default: S)")
    parser.add_argument("-m", "--mode", default="main", help="accepted, and without effect")
    parser.add_argument("-v", "--validate", **_boolean(True), help="compare with NumPy (default: true)")
    parser.add_argument("-r", "--repeat", type=int, default=10, help="samples (default: 10)")
    parser.add_argument("-t", "--timeout", type=float, default=200.0, help="seconds per call (default: 200)")
    parser.add_argument("-s", "--save-strict-sdfg", **_boolean(False), help="keep DaCe's simplified SDFG")
    parser.add_argument("-l", "--load-strict-sdfg", **_boolean(False), help="reuse it")
    add_places(parser)
    parsed = parser.parse_args()

    from npbench.compat.runs import ScriptOptions, run_like_npbench

    with progress_bar() as progress:
        options = ScriptOptions(
            parsed.benchmark,
            parsed.framework,
            preset=parsed.preset,
            validate=parsed.validate,
            repeat=parsed.repeat,
            timeout=parsed.timeout,
            ignore_errors=parsed.ignore_errors,
            save_strict=parsed.save_strict_sdfg,
            load_strict=parsed.load_strict_sdfg,
            db=parsed.db,
            suites=parsed.suite,
            progress=progress,
        )
        measured = run_like_npbench(options)
    return run.report(measured, parsed.db)
