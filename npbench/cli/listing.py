"""List benchmarks, frameworks or stored runs."""

import argparse

from npbench.cli import parsing
from npbench.cli.printing import print_json, print_table, say


def configure(parser: argparse.ArgumentParser) -> None:
    kinds = ("benchmarks", "frameworks", "runs")
    parser.add_argument("what", nargs="?", choices=kinds, default="benchmarks", help="(default: benchmarks)")
    parsing.add_selection(parser)
    parsing.add_json(parser)


def execute(parsed: argparse.Namespace) -> int:
    from npbench.api import listing

    if parsed.what == "benchmarks":
        records, problems = listing.benchmark_records(parsed.benchmark, parsed.suite)
        columns = {name: name for name in ("name", "suite", "tags", "presets")} | {"ports": "written ports"}
    elif parsed.what == "frameworks":
        records, problems = listing.framework_records(parsed.framework, parsed.suite)
        columns = {name: name.replace("_", " ") for name in ("name", "suite", "full_name", "arch", "class")}
    else:
        from npbench.api.reading import RUN_COLUMNS, list_runs
        from npbench.reports import frames

        records, problems = frames.records(list_runs(parsed.db)), []
        columns = {name: name.replace("_", " ") for name in RUN_COLUMNS}
    if parsed.json:
        print_json(records)
    else:
        print_table(list(columns.values()), ([record[name] for name in columns] for record in records))
    for problem in problems:
        say(problem, error=True)
    return 2 if problems else 0
