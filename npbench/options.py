"""Stating an option once: a field of a dataclass is both a keyword of the Python API and a flag of the command line."""

import ast
import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from npbench.arguments import DATABASE, Names, PathLike, Paths
from npbench.errors import UsageError

NAMES: dict[str, Any] = {"nargs": "+", "action": "extend", "metavar": "NAME"}


@dataclass(frozen=True)
class Flag:
    """How the command line takes an option."""

    spellings: tuple[str, ...]  # none for a positional argument
    read: Callable[[Any], Any] | None  # from what argparse gives to what the API takes
    parsing: dict[str, Any]  # for argparse


def option(
    default: Any, spellings: str, help: str, read: Callable[[Any], Any] | None = None, **parsing: Any
) -> Any:
    """A field with a flag. If its default is True or False, the flag gives the opposite."""
    if isinstance(default, bool) and "nargs" not in parsing:
        parsing["action"] = "store_false" if default else "store_true"
    flag = Flag(tuple(spellings.split()), read, parsing | {"help": help})
    return dataclasses.field(default=default, metadata={"flag": flag})


def required(metavar: str, help: str, **parsing: Any) -> Any:
    """A field without a default, which is a positional argument."""
    return option(dataclasses.MISSING, "", help, metavar=metavar, **parsing)


def threshold_option(default: float, meaning: str = "the smallest change that counts") -> Any:
    return option(
        default, "--threshold", f"{meaning} (default: {default:g})", type=percent, metavar="PERCENT"
    )


def percent(text: str) -> float:
    return float(text.removesuffix("%"))


def values(text: str) -> list[Any]:
    """The numbers, truth values and words of a list with commas."""
    found = []
    for part in map(str.strip, text.split(",")):
        if len(part) > 1 and part.isdecimal() and part.startswith("0"):
            raise UsageError(f'"{text}": a comma separates values, so write numbers without one')
        try:
            value = ast.literal_eval(part.capitalize() if part.lower() in ("true", "false") else part)
        except (ValueError, SyntaxError):
            value = part
        found.append(value if isinstance(value, int | float | str) else part)
    return found


@dataclass(frozen=True, kw_only=True)
class SuiteOption:
    suites: Paths | None = None  # Every command takes --suite and --db, also before its name.


@dataclass(frozen=True, kw_only=True)
class DatabaseOption(SuiteOption):
    db: PathLike = DATABASE


@dataclass(frozen=True)
class NameOptions(SuiteOption):
    benchmarks: Names | None = option(None, "-b --benchmark", "names, globs or @tags (default: all)", **NAMES)
    frameworks: Names | None = option(None, "-f --framework", "names, globs or @tags (default: all)", **NAMES)
