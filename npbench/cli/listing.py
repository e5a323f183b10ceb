"""List or search the benchmarks, frameworks or models of every suite, without running them; or stored runs."""

import argparse
from typing import TYPE_CHECKING

from npbench.cli import parsing
from npbench.cli.printing import exit_code, print_json, print_table
from npbench.errors import UsageError, nearest

if TYPE_CHECKING:
    from npbench.api.listing import Listing

_COLUMNS = {
    "benchmarks": ("name", "suite", "tags", "presets", "ports"),
    "frameworks": ("name", "suite", "full_name", "arch", "class"),
    "models": ("name", "suite", "backends", "description"),
}
_KINDS = (*_COLUMNS, "runs")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("what", nargs="?", metavar="|".join(_KINDS), help="(default: benchmarks)")
    parser.add_argument("words", nargs="*", metavar="WORD", help="text or a @tag; all must match")
    parser.add_argument("--search", action="append", default=[], metavar="TEXT", help="the same as a WORD")
    parser.add_argument("--tag", action="append", default=[], help="the same as @TAG")
    parsing.add_selection(parser)
    parsing.add_json(parser)


def execute(parsed: argparse.Namespace) -> int:
    from npbench.api.listing import matching

    kind = parsed.what if parsed.what in _KINDS else "benchmarks"
    first = [] if parsed.what in (None, kind) else [parsed.what]
    if first and (meant := nearest(first[0], _KINDS, cutoff=0.82)):
        raise UsageError(
            f'cannot list "{first[0]}"; did you mean "{meant}"? To look for that text, use --search'
        )
    search = [*first, *parsed.words, *parsed.search, *(f"@{tag.removeprefix('@')}" for tag in parsed.tag)]
    (records, problems), columns, notes = _runs(parsed) if kind == "runs" else _held(kind, parsed)
    records = matching(records, search)
    if parsed.json:
        print_json(records)
    elif records or not search:
        headings = [name.replace("ports", "written ports").replace("_", " ") for name in columns]
        print_table(headings, ([record[name] for name in columns] for record in records))
    if search and not records:
        notes = [*notes, f'no {kind} match "{" ".join(search)}"']
    return exit_code({"notes": notes, "problems": problems})


def _held(kind: str, parsed: argparse.Namespace) -> tuple["Listing", tuple[str, ...], list[str]]:
    from npbench.api import listing
    from npbench.catalog.suites import Catalog

    catalog = Catalog(parsed.suite)
    if kind == "benchmarks":
        found = listing.benchmark_records(parsed.benchmark, catalog)
    elif kind == "frameworks":
        found = listing.framework_records(parsed.framework, catalog)
    else:
        from npbench.api.models import model_records

        found = model_records(parsed.benchmark, parsed.suite)
    return found, _COLUMNS[kind], catalog.notes


def _runs(parsed: argparse.Namespace) -> tuple["Listing", tuple[str, ...], list[str]]:
    from npbench.api.reading import RUN_COLUMNS, list_runs
    from npbench.reports import frames

    return (frames.records(list_runs(parsed.db)), []), RUN_COLUMNS, []
