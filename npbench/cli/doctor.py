"""Say which frameworks work on this machine, and how to get the others."""

import argparse

from npbench.cli import parsing
from npbench.cli.printing import exit_code, print_json, print_table, say


def configure(parser: argparse.ArgumentParser) -> None:
    parsing.add_selection(parser, benchmarks=False)
    parsing.add_json(parser)


def execute(parsed: argparse.Namespace) -> int:
    from npbench.api.diagnosis import doctor
    from npbench.reports.frames import records

    table = doctor(parsed.framework, suites=parsed.suite)
    rows = records(table)
    if parsed.json:
        print_json({"machine": table.attrs["machine"], "frameworks": rows})
    else:
        for name, value in table.attrs["machine"].items():
            text = (", ".join(value) or "none") if isinstance(value, list) else value
            say(f"{name.replace('_gib', ' (GiB)'):14}{text}")
        say("")
        columns = ("framework", "status", "version", "reason")
        print_table((*columns[:-1], "note"), ([row[name] for name in columns] for row in rows))
    return exit_code(table.attrs)
