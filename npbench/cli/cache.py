"""Show or clear the cache of compiled code and reference outputs."""

import argparse
from collections import Counter

from npbench import cache
from npbench.cli import parsing
from npbench.cli.printing import print_json, print_table, say


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action", nargs="?", choices=("show", "clear"), default="show", help="(default: show)"
    )
    parsing.add_json(parser)


def execute(parsed: argparse.Namespace) -> int:
    if parsed.action == "clear":
        cache.clear()
    counts: Counter[str] = Counter()
    sizes: Counter[str] = Counter()
    for _, size, path in cache.entries():
        counts[path.parent.name] += 1
        sizes[path.parent.name] += size
    if parsed.json:
        kinds = [{"kind": kind, "entries": counts[kind], "bytes": sizes[kind]} for kind in sorted(counts)]
        print_json({"folder": str(cache.root()), "limit_bytes": cache.LIMIT_BYTES, "kinds": kinds})
        return 0
    say(f"{cache.root()}: {sizes.total() / 2**20:,.1f} of {cache.LIMIT_BYTES / 2**20:,.0f} MiB")
    if counts:
        rows = [(kind, counts[kind], f"{sizes[kind] / 2**20:,.1f}") for kind in sorted(counts)]
        print_table(("kind", "entries", "MiB"), rows, right=("entries", "MiB"))
    return 0
