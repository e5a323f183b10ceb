"""The command line: parse, call the API, print. A command imports what it needs only when it runs."""

import gc
import os
import sys
from collections.abc import Callable, Sequence

import npbench
from npbench.cli import (
    cache,
    check,
    comment,
    compare,
    doctor,
    gate,
    history,
    infer,
    listing,
    merge,
    new,
    pack,
    plot,
    replay,
    report,
    results,
    run,
    show,
    suite,
)
from npbench.cli.parsing import Parser, add_places
from npbench.errors import UsageError

COMMANDS = {
    "run": run,
    "infer": infer,
    "results": results,
    "plot": plot,
    "report": report,
    "history": history,
    "compare": compare,
    "gate": gate,
    "comment": comment,
    "replay": replay,
    "pack": pack,
    "merge": merge,
    "check": check,
    "list": listing,
    "show": show,
    "new": new,
    "suite": suite,
    "doctor": doctor,
    "cache": cache,
}


def build_parser() -> Parser:
    parser = Parser(prog="npbench", description=(npbench.__doc__ or "").splitlines()[0])
    parser.add_argument("--version", action="version", version=f"npbench {npbench.__version__}")
    add_places(parser)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, module in COMMANDS.items():
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.configure(command)
        add_places(command, inherit=True)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    def dispatch() -> int:
        parser = build_parser()
        parsed = parser.parse_args(arguments)
        if parsed.command is None:
            parser.print_help(sys.stderr)
            return 2
        parsed.suite = parsed.suite + parsed.more_suites
        return COMMANDS[parsed.command].execute(parsed)

    # Reading 100,000 rows would spend half a second in collections that find nothing.
    gc.set_threshold(50_000)
    return guarded(dispatch)


def guarded(command: Callable[[], int]) -> int:
    """A command's exit code, with no traceback for what is the user's to mend."""
    try:
        code = command()
        sys.stdout.flush()
        return code
    except UsageError as error:
        print(" ".join(str(error).splitlines()), file=sys.stderr)
        return 2
    except KeyboardInterrupt as interrupt:
        print("interrupted", *getattr(interrupt, "__notes__", ()), sep="; ", file=sys.stderr)
        return 130
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
