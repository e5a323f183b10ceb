"""Drive models through MLPerf's scenarios on backends; check and store latency, throughput and accuracy."""

import argparse
from typing import Any

from npbench.cli import parsing
from npbench.cli.printing import exit_code, print_json, progress_bar, say


def configure(parser: argparse.ArgumentParser) -> None:
    from npbench.models.options import InferOptions

    parsing.add_options(parser, InferOptions)
    parsing.add_json(parser)


def execute(parsed: argparse.Namespace) -> int:
    from npbench.cli.model_tables import print_models
    from npbench.cli.statuses import tally
    from npbench.models.infer import infer
    from npbench.models.options import InferOptions
    from npbench.report import remarks

    with progress_bar() as progress:
        found = infer(parsing.read_options(parsed, InferOptions, progress=progress))
    cells = found.rows
    if parsed.json:
        objects = [_flattened(cell) for cell in found.records()]
        print_json(objects[0] if len(objects) == 1 else objects)
        for warning in remarks.warnings(cells):
            say(warning, error=True)
    else:
        print_models(cells)
        say(f"{tally(cells) or 'no cells'}; stored in {parsed.db} as run {found.attrs['run']}")
    if found.attrs["logs"]:
        say(f"LoadGen's logs are in {found.attrs['logs']}", error=parsed.json)
    return exit_code(found.attrs)


def _flattened(cell: dict[str, Any]) -> dict[str, Any]:
    """A cell with its scores, verdict and throughput at the top level too."""
    metrics = cell["metrics"] or {}
    names = {"model": cell["benchmark"], "backend": cell["framework"], "scenario": cell["preset"]}
    return (
        metrics.get("accuracy", {})
        | names
        | {name: metrics.get(name) for name in ("verdict", "throughput")}
        | cell
    )
