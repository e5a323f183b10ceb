"""Flags from classes of options and back, and errors of one line."""

import argparse
import re
from typing import Any, NoReturn, TypeVar

from npbench.arguments import DATABASE
from npbench.errors import UsageError, suggestion

_Options = TypeVar("_Options")


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        hint = f"; see `{self.prog} --help`"
        if wrong := re.search(r"invalid choice: '(.*?)' \(choose from (.*)\)", message):
            hint = suggestion(wrong[1], re.findall(r"[\w-]+", wrong[2]))
        raise UsageError(f"{self.prog}: {message}{hint}")


class _NamedDatabase(argparse.Action):
    """Also sets `names_db`, for a command that stores only when it is asked to."""

    def __call__(self, parser: Any, parsed: argparse.Namespace, value: Any, flag: str | None = None) -> None:
        parsed.db, parsed.names_db = value, True


def add_places(parser: argparse.ArgumentParser, inherit: bool = False) -> None:
    """`--db` and `--suite`. With `inherit`, they add to those given before the command's name."""
    default = argparse.SUPPRESS if inherit else DATABASE
    parser.add_argument(
        "--db",
        action=_NamedDatabase,
        default=default,
        metavar="FILE",
        help=f"the database (default: {DATABASE}; for gate, none)",
    )
    parser.add_argument(
        "--suite",
        dest="more_suites" if inherit else "suite",
        action="append",
        default=[],
        metavar="DIR",
        help="a folder of your own benchmarks or frameworks, or an NPBench checkout; repeatable",
    )


def add_options(parser: Any, options: type) -> None:
    """A flag for each field of a class of options that states one."""
    for field in _fields(options):
        if flag := field.metadata.get("flag"):
            # What is not given stays out of the result, and so keeps the default of its field.
            named = {"dest": field.name} if flag.spellings else {}
            parser.add_argument(
                *flag.spellings or [field.name], **named, **flag.parsing, default=argparse.SUPPRESS
            )


def given(parsed: argparse.Namespace, options: type) -> dict[str, Any]:
    """The options of that class that the command line has, as the API takes them."""
    values = vars(parsed) | {"suites": parsed.suite}
    found = {}
    for field in _fields(options):
        if field.name in values:
            read = field.metadata["flag"].read if field.metadata else None
            found[field.name] = read(values[field.name]) if read else values[field.name]
    return found


def read_options(parsed: argparse.Namespace, options: type[_Options], **more: Any) -> _Options:
    return options(**given(parsed, options), **more)


def add_json(parser: Any) -> None:
    parser.add_argument("--json", action="store_true", help="print only JSON on standard output")


def _fields(options: type) -> tuple[Any, ...]:
    import dataclasses  # Late: it would add a tenth to `npbench --help`.

    return dataclasses.fields(options)
