"""Measure a run or an archive again, say what differs, and compare. Replaying an archive runs its code."""

import argparse
import contextlib
import functools
from collections.abc import Iterator, Sequence
from typing import Any

from npbench.cli import compare, parsing
from npbench.cli.printing import print_json, progress_bar, say
from npbench.errors import UsageError

_NAMES_SHOWN = 8


def configure(parser: argparse.ArgumentParser) -> None:
    def percent(text: str) -> float:
        return float(text.removesuffix("%"))

    parser.add_argument(
        "run", metavar="RUN|ARCHIVE", help="an id, a label, `last`, or an archive of `pack` or its folder"
    )
    parser.add_argument(
        "--dry-run", action="store_true", help="only list what differs; this still imports the run's code"
    )
    parser.add_argument(
        "--threshold",
        type=percent,
        default=10,
        metavar="PERCENT",
        help="the smallest change that counts (default: 10)",
    )
    parser.add_argument(
        "--python",
        action="append",
        default=[],
        metavar="FRAMEWORK=PATH",
        help="its interpreter here; repeatable",
    )
    parser.add_argument("--label", metavar="TEXT", help="a name for the new run (default: replay-of-<id>)")
    parser.add_argument("--machine", metavar="NAME", help="a name in place of the hardware's fingerprint")
    parsing.add_json(parser)
    compare.add_formats(parser)


def execute(parsed: argparse.Namespace) -> int:
    from npbench.api.replaying import replay
    from npbench.api.reproducing.archives import is_archive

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
        table = replay(
            parsed.run,
            **{name: getattr(parsed, name) for name in ("threshold", "dry_run", "label", "machine", "db")},
            python=dict(map(_interpreter, parsed.python)),
            suites=parsed.suite,
            progress=lambda done, total, activity: bar()(done, total, activity),
            announce=announce,
        )
    if parsed.dry_run:
        if parsed.json:
            print_json(table.attrs["differences"])
        return 0
    code = compare.report(table, parsed)
    say(
        f"replayed run {table.attrs['replayed']}; stored in {parsed.db} as run {table.attrs['run']}",
        error=aside,
    )
    return code


def _interpreter(text: str) -> tuple[str, str]:
    name, _, path = text.partition("=")
    if not name or not path:
        raise UsageError(f'--python: "{text}" should be like dace_cpu=env/bin/python')
    return name, path


def _lines(found: Sequence[dict[str, Any]]) -> Iterator[str]:
    """A new environment lacks hundreds of packages that the run never used, so those share a line."""
    yield "what differs from the run:" if found else "nothing that the run recorded differs now"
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
