"""List or search the benchmarks, frameworks or models of every suite, without running them; or stored runs."""

import argparse
from typing import TYPE_CHECKING

from npbench.cli import parsing
from npbench.cli.printing import exit_code, print_json, print_table
from npbench.errors import UsageError, nearest

if TYPE_CHECKING:
    from npbench.suites.listing import Listing

_COLUMNS = {
    "benchmarks": ("name", "suite", "tags", "presets", "ports"),
    "frameworks": ("name", "suite", "full_name", "arch", "class"),
    "models": ("name", "suite", "backends", "description"),
}
_KINDS = (*_COLUMNS, "runs")


def configure(parser: argparse.ArgumentParser) -> None:
    from npbench.options import NameOptions

    parser.add_argument("what", nargs="?", metavar="|".join(_KINDS), help="(default: benchmarks)")
    parser.add_argument("words", nargs="*", metavar="WORD", help="text or a @tag; all must match")
    parser.add_argument("--search", action="append", default=[], metavar="TEXT", help="the same as a WORD")
    parser.add_argument("--tag", action="append", default=[], help="the same as @TAG")
    parsing.add_options(parser, NameOptions)
    parsing.add_json(parser)


def execute(parsed: argparse.Namespace) -> int:
    from npbench.suites.listing import matching

    kind = parsed.what if parsed.what in _KINDS else "benchmarks"
    first = [] if parsed.what in (None, kind) else [parsed.what]
    if first and (meant := nearest(first[0], _KINDS, cutoff=0.82)):
        raise UsageError(
            f'cannot list "{first[0]}"; did you mean "{meant}"? To look for that text, use --search'
        )
    search = [*first, *parsed.words, *parsed.search, *(f"@{tag.removeprefix('@')}" for tag in parsed.tag)]
    found, columns = _listed(kind, parsed)
    records, notes = matching(found.rows, search), found.attrs.get("notes", [])
    if parsed.json:
        print_json(records)
    elif records or not search:
        headings = [name.replace("ports", "written ports").replace("_", " ") for name in columns]
        print_table(headings, ([record[name] for name in columns] for record in records))
    if search and not records:
        notes = [*notes, f'no {kind} match "{" ".join(search)}"']
    return exit_code(found.attrs | {"notes": notes})


def _listed(kind: str, parsed: argparse.Namespace) -> tuple["Listing", tuple[str, ...]]:
    """The rows, and the columns that the table shows."""
    from npbench.options import NameOptions
    from npbench.suites import listing

    names = parsing.read_options(parsed, NameOptions)
    if kind == "runs":
        from npbench.results.queries import RUN_COLUMNS, list_runs

        return list_runs(parsed.db), RUN_COLUMNS
    if kind == "models":
        from npbench.models.listing import list_models

        return list_models(names.benchmarks, names.suites), _COLUMNS[kind]
    if kind == "benchmarks":
        return listing.list_benchmarks(names.benchmarks, None, names.suites), _COLUMNS[kind]
    return listing.list_frameworks(names.frameworks, None, names.suites), _COLUMNS[kind]
