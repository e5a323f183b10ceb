"""Write a run's results, sources and pinned requirements as one archive that replays elsewhere."""

import argparse

from npbench.cli import parsing
from npbench.cli.printing import exit_code, print_json, say


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="an id, a label or `last`")
    parser.add_argument(
        "-o", "--output", metavar="FILE", help="a .zip, .tar.gz or .tar file (default: npbench-<id>.zip)"
    )
    parsing.add_json(parser)


def execute(parsed: argparse.Namespace) -> int:
    from npbench.reproduce.pack import pack
    from npbench.results import words

    packed = pack(parsed.run, parsed.output, parsed.db, parsed.suite)
    if parsed.json:
        print_json(packed)
    else:
        size = f"{words.count(packed['files'], 'file')}, {words.size(packed['bytes'])}"
        say(f"packed run {packed['run']} into {packed['archive']} ({size}); its README says how to replay it")
    return exit_code(packed)
