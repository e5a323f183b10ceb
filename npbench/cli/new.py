"""Start a benchmark: write its descriptor, initialiser and reference into a suite."""

import argparse
import shlex

from npbench.cli.printing import say


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "name", metavar="NAME", help="it goes into the last --suite, or else the current folder"
    )


def execute(parsed: argparse.Namespace) -> int:
    from npbench.api.scaffold import new

    suite = parsed.suite[-1] if parsed.suite else "."
    for path in new(parsed.name, suite):
        say(f"wrote {path}")
    say(f"next: npbench check --suite {shlex.quote(suite)} -b {parsed.name}")
    return 0
