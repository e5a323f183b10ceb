"""Start a benchmark, blank or as a copy: write its descriptor, initialiser and reference into a suite."""

import argparse
import shlex

from npbench.cli.printing import say


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "name", nargs="?", metavar="NAME", help="it goes into the last --suite, or else the current folder"
    )
    parser.add_argument(
        "--from", dest="source", metavar="NAME", help="copy this benchmark or framework, of any suite"
    )


def execute(parsed: argparse.Namespace) -> int:
    from npbench.suites.scaffold import new

    *others, suite = parsed.suite or ["."]
    paths = new(parsed.name, suite, parsed.source, others)
    for path in paths:
        say(f"wrote {path}")
    flag = "-f" if paths[0].parent.name == "framework_info" else "-b"
    say(f"next: npbench check --suite {shlex.quote(suite)} {flag} {paths[0].stem}")
    return 0
