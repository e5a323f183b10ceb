"""Measure benchmarks, or your own function, on frameworks; validate and store every cell."""

import argparse
import ast
from typing import TYPE_CHECKING, Any

from npbench.cli import parsing
from npbench.cli.printing import exit_code, print_json, progress_bar, say
from npbench.errors import UsageError

if TYPE_CHECKING:
    import pandas as pd


def configure(parser: argparse.ArgumentParser) -> None:
    parsing.add_work(parser, preset="S")
    parser.add_argument(
        "--set",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME=VALUE",
        help="change a parameter; A,B sweeps",
    )
    parser.add_argument("--threads", metavar="N[,N]", help="thread limits (default: every usable core)")
    parser.add_argument(
        "--protocol", choices=("smoke", "default", "rigorous"), default="default", help="how much to sample"
    )
    parser.add_argument(
        "-r", "--repeat", type=int, metavar="N", help="exactly N samples, in one trial unless --trials"
    )
    parser.add_argument("--trials", type=int, metavar="N", help="fresh processes per cell")
    parser.add_argument("--max-memory", type=float, metavar="GIB", help="kill a worker that uses more")
    parser.add_argument(
        "--no-validate", action="store_true", help="time without checking; cells are `unchecked`"
    )
    parser.add_argument("--label", metavar="TEXT", help="a name to find this run by")
    parser.add_argument("--machine", metavar="NAME", help="a name in place of the hardware's fingerprint")


def execute(parsed: argparse.Namespace) -> int:
    from npbench.api.running import run

    same = ("protocol", "repeat", "trials", "max_memory", "label", "machine", "db")
    with progress_bar() as progress:
        table = run(
            **parsing.work(parsed),
            **{name: getattr(parsed, name) for name in same},
            parameters=dict(map(_assignment, parsed.set)),
            threads=None if parsed.threads is None else _values(parsed.threads),
            validate=not parsed.no_validate,
            progress=progress,
        )
    return report(table, parsed.db, parsed.json)


def report(table: "pd.DataFrame", db: str, as_json: bool = False) -> int:
    from npbench.cli.cell_tables import print_cells, print_warnings, tally
    from npbench.reports.frames import records

    cells = records(table)
    if as_json:
        print_json(cells)
        print_warnings(cells)
    else:
        print_cells(cells)
        say(f"{tally(cells) or 'no cells'}; stored in {db} as run {table.attrs['run']}")
    return exit_code(table.attrs)


def _assignment(text: str) -> tuple[str, list[Any]]:
    name, _, values = text.partition("=")
    if not name.strip() or not values.strip():
        raise UsageError(f'--set: "{text}" should be like N=1000 or N=1000,2000')
    return name.strip(), _values(values)


def _values(text: str) -> list[Any]:
    values = []
    for part in map(str.strip, text.split(",")):
        if len(part) > 1 and part.isdecimal() and part.startswith("0"):
            raise UsageError(f'"{text}": a comma separates values, so write numbers without one')
        try:
            value = ast.literal_eval(part.capitalize() if part.lower() in ("true", "false") else part)
        except (ValueError, SyntaxError):
            value = part
        values.append(value if isinstance(value, int | float | str) else part)
    return values
