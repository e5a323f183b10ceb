"""Add, list, update or remove suites. Running a suite runs its code."""

import argparse
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from npbench.cli import parsing
from npbench.cli.printing import print_json, print_table, say
from npbench.errors import UsageError

if TYPE_CHECKING:
    from npbench.suites.suite import Suite

_WARNING = "Running a suite runs its code, with your permissions; listing and showing it do not."


def configure(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(action="list", json=False)
    actions = parser.add_subparsers(dest="action", metavar="ACTION")

    def subcommand(name: str, text: str) -> argparse.ArgumentParser:
        return actions.add_parser(name, help=text, description=text)

    add = subcommand("add", f"Make a suite available to every command. {_WARNING}")
    add.add_argument("source", metavar="PATH|GIT-URL[@REV]", help="REV is a branch, a tag or a commit")
    add.add_argument(
        "--name", help="the suite's name (default: that of its suite.json, or else of its folder)"
    )
    listing = subcommand("list", "Show every suite and where it came from.")
    parsing.add_json(listing)
    update = subcommand("update", "Fetch suites from git again.")
    update.add_argument("names", nargs="*", metavar="NAME[@REV]", help="added suites (default: all)")
    remove = subcommand("remove", "Remove added suites. A folder of your own is not deleted.")
    remove.add_argument("names", nargs="+", metavar="NAME", help="added suites")
    for action in (add, listing, update, remove):
        parsing.add_places(action, inherit=True)


def execute(parsed: argparse.Namespace) -> int:
    from npbench.suites import installed, manage

    if parsed.action == "add":
        suite, notes = manage.add(parsed.source, parsed.name)
        say(f"added {suite.name} from {origin(manage.record(suite))}: {_contents(suite)}")
        say(_WARNING)
        _tell(notes)
        return 0
    if parsed.action in ("list", None):
        return _list(parsed)
    names = parsed.names or list(installed.records())
    if not names:
        say("no suite has been added")
    failed = False
    for name in names:  # One that fails does not hold up the others.
        try:
            _update(name) if parsed.action == "update" else _remove(name)
        except UsageError as error:
            failed = True
            _tell([str(error)])
    return 2 if failed else 0


def origin(suite: dict[str, Any]) -> str:
    """Where a suite came from, in words."""
    if suite["kind"] == "git":
        return f"{suite['source']}{'@' * bool(suite['revision'])}{suite['revision']} ({suite['commit'][:12]})"
    return {"package": "the package ", "builtin": "comes with "}.get(suite["kind"], "") + suite["source"]


def _list(parsed: argparse.Namespace) -> int:
    from npbench.suites.catalog import Catalog
    from npbench.suites.manage import suite_records

    catalog = Catalog(parsed.suite)
    records = suite_records(catalog)
    if parsed.json:
        print_json(records)
    else:
        counts = ("benchmarks", "frameworks", "models")
        columns = ("name", "id", "license", *counts, "extends")
        rows = [
            [*(one[name] for name in columns), origin(one) + " (left out)" * bool(one["problem"])]
            for one in records
        ]
        print_table((*columns, "origin"), rows, right=counts)
    _tell(catalog.notes)
    return 0


def _update(name: str) -> None:
    from npbench.suites import manage

    before, suite, notes = manage.update(name)
    if before.kind != "git":
        say(f"{suite.name} needs no update: it is used straight from {suite.root}")
    elif before.commit == suite.origin.commit:
        say(f"{suite.name} is up to date with {origin(manage.record(suite))}")
    else:
        say(
            f"updated {suite.name} from {before.commit[:12]} to {suite.origin.commit[:12]}: {_contents(suite)}"
        )
        _tell(notes)


def _remove(name: str) -> None:
    from npbench.suites import manage

    name, notes = manage.remove(name)
    say(f"removed {name}")
    _tell(notes)


def _contents(suite: "Suite") -> str:
    from npbench.results.words import count
    from npbench.suites.manage import record

    counts = record(suite)
    parts = [
        count(counts[f"{kind}s"], kind) for kind in ("benchmark", "framework", "model") if counts[f"{kind}s"]
    ]
    parts += [f"extends {' and '.join(suite.extends)}"] * bool(suite.extends)
    return ", ".join([*parts, f"licence {suite.license}" if suite.license else "no licence stated"])


def _tell(lines: Iterable[str]) -> None:
    for line in lines:
        say(line, error=True)
