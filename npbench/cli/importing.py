"""Store the JSON of Google Benchmark or of pytest-benchmark as runs."""

import argparse

from npbench.cli import parsing
from npbench.cli.printing import exit_code, print_json, say


def configure(parser: argparse.ArgumentParser) -> None:
    from npbench.share.options import ImportOptions

    parsing.add_options(parser, ImportOptions)
    parsing.add_json(parser)


def execute(parsed: argparse.Namespace) -> int:
    from npbench.results import words
    from npbench.share.importing.runs import import_results
    from npbench.share.options import ImportOptions

    found = import_results(parsing.read_options(parsed, ImportOptions))
    if parsed.json:
        print_json(found.rows)
    for row in () if parsed.json else found.rows:
        size = f"{words.count(row['cells'], 'cell')} and {words.count(row['trials'], 'trial')}"
        fate = "stored" if row["new"] else "already"
        say(f"{row['file']}: {size} on {row['machine']}; {fate} in {parsed.db} as run {row['run']}")
    return exit_code(found.attrs)
