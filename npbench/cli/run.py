"""Check and time the ports of your own function or of benchmarks, and store the results."""

import argparse
from collections.abc import Iterable
from typing import TYPE_CHECKING

from npbench.cli import parsing
from npbench.cli.printing import exit_code, print_json, progress_bar, say

if TYPE_CHECKING:
    from npbench.records import Findings
    from npbench.results.summaries import Summary


def configure(parser: argparse.ArgumentParser) -> None:
    from npbench.measure.options import RunOptions

    parsing.add_options(parser, RunOptions)
    parsing.add_json(parser)


def execute(parsed: argparse.Namespace) -> int:
    from npbench.measure import session
    from npbench.measure.options import RunOptions
    from npbench.measure.request import KernelRequest
    from npbench.port import winners
    from npbench.reproduce.stored_request import asked
    from npbench.tracing import Tracer

    with progress_bar() as progress:
        options = parsing.read_options(parsed, RunOptions, progress=progress)
        request, settings = asked(options)
        found = session.run(request, settings, options, Tracer.of(options))
    advice = winners.advice(found.rows, request, options) if isinstance(request, KernelRequest) else ()
    return report(found, parsed.db, parsed.json, advice)


def report(found: "Findings[Summary]", db: str, as_json: bool = False, advice: Iterable[str] = ()) -> int:
    from npbench.cli.cell_tables import print_cells
    from npbench.cli.statuses import tally

    if as_json:
        print_json(found.records())
        # The other warnings are in the JSON.
        for warning in {cell["settings"].get("warning") for cell in found.rows} - {None}:
            say(f"warning: {warning}", error=True)
    else:
        print_cells(found.rows)
        for line in advice:
            say(line)
        say(f"{tally(found.rows) or 'no cells'}; stored in {db} as run {found.attrs['run']}")
    return exit_code(found.attrs)
