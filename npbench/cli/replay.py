"""Measure a run or an archive again, say what differs, and compare. Replaying an archive runs its code."""

import argparse
import contextlib
import functools
from collections.abc import Iterator, Sequence
from typing import Any

from npbench.cli import compare, parsing
from npbench.cli.printing import print_json, progress_bar, say

_NAMES_SHOWN = 8


def configure(parser: argparse.ArgumentParser) -> None:
    from npbench.reproduce.options import ReplayOptions

    parsing.add_options(parser, ReplayOptions)
    compare.add_formats(parser)


def execute(parsed: argparse.Namespace) -> int:
    from npbench.reproduce.options import ReplayOptions
    from npbench.reproduce.packed_run import is_archive
    from npbench.reproduce.replay import replay

    def announce(found: list[dict[str, Any]]) -> None:
        if is_archive(parsed.run):
            say(f"replaying {parsed.run} runs its code with your rights", error=True)
        for line in _lines(found):
            say(line, error=aside)

    compare.check_formats(parsed)
    aside = parsed.json or parsed.markdown
    with contextlib.ExitStack() as stack:
        # Not before the differences are out: a bar takes over standard output.
        bar = functools.cache(lambda: stack.enter_context(progress_bar()))
        options = parsing.read_options(
            parsed,
            ReplayOptions,
            progress=lambda done, total, activity: bar()(done, total, activity),
            announce=announce,
        )
        replayed = replay(options)
    if options.dry_run:
        if parsed.json:
            print_json(replayed.attrs["differences"])
        return 0
    code = compare.report(replayed, parsed)
    say(
        f"replayed run {replayed.attrs['replayed']}; stored in {parsed.db} as run {replayed.attrs['run']}",
        error=aside,
    )
    return code


def _lines(found: Sequence[dict[str, Any]]) -> Iterator[str]:
    """A new environment lacks hundreds of packages that the run never used, so those share a line."""
    yield "what differs from the run:" if found else "nothing has changed that the run recorded"
    packages: dict[str, list[str]] = {"gone": [], "new": []}
    for one in found:
        change = "gone" if one["now"] is None else "new" if one["then"] is None else "changed"
        if one["kind"] == "package" and change in packages:
            packages[change].append(one["name"])
        elif one["kind"] == "interpreter":
            step = f"; name one with --python {one['name']}=PATH" * (change == "gone")
            yield f"  {one['name']}'s own interpreter: {change}{step}"
        elif one["kind"] in ("source", "code", "benchmark", "framework"):
            yield f"  {one['kind']} {one['name']}: {change}"
        else:
            yield f"  {one['kind']} {one['name']}: {_value(one['then'])} → {_value(one['now'])}"
    for change, names in packages.items():
        if names:
            more = len(names) - _NAMES_SHOWN
            rest = f" and {more} more, which --dry-run --json lists" * (more > 0)
            yield f"  packages {change}: {', '.join(names[:_NAMES_SHOWN])}{rest}"
    yield ""


def _value(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(value) or "none"
    return "unset" if value is None else str(value) or "empty"
