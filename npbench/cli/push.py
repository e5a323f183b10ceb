"""Send a server the runs that it lacks, or feed a Dana server."""

import argparse

from npbench.cli import parsing
from npbench.cli.printing import exit_code, print_json, say


def configure(parser: argparse.ArgumentParser) -> None:
    from npbench.share.options import PushOptions

    parsing.add_options(parser, PushOptions)
    parsing.add_json(parser)


def execute(parsed: argparse.Namespace) -> int:
    from npbench.results import words
    from npbench.share.options import PushOptions
    from npbench.share.push import push

    sent = push(parsing.read_options(parsed, PushOptions))
    if parsed.json:
        print_json(sent)
    elif "builds" in sent:
        builds, samples = words.count(sent["builds"], "build"), words.count(sent["samples"], "sample")
        say(f"sent {builds}, {sent['series']:,} series and {samples} to {sent['url']}")
    elif sent["trials"]:
        runs, cells, trials = (words.count(sent[f"{noun}s"], noun) for noun in ("run", "cell", "trial"))
        say(f"added {runs}, {cells} and {trials} to {sent['url']}")
    elif not sent["problems"]:
        say(f"nothing new for {sent['url']}")
    return exit_code(sent)
