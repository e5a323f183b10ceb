"""Say what got slower or faster between two stored runs, or two databases."""

import argparse
from collections import Counter
from typing import TYPE_CHECKING

from npbench.cli import parsing
from npbench.cli.printing import exit_code, print_json, print_table, say

if TYPE_CHECKING:
    import pandas as pd

_HEADINGS = (
    "benchmark",
    "port",
    "threads",
    "base",
    "new",
    "new/base",
    "95% interval",
    "trials",
    "verdict",
    "note",
)


def configure(parser: argparse.ArgumentParser) -> None:
    parsing.add_sides(parser, "a run's id, a label, `last`, or a database file", threshold=10)
    parsing.add_selection(parser)
    parsing.add_json(parser)


def execute(parsed: argparse.Namespace) -> int:
    from npbench.api.comparing import compare

    chosen = {"benchmarks": parsed.benchmark, "frameworks": parsed.framework, "suites": parsed.suite}
    return report(
        compare(parsed.base, parsed.new, threshold=parsed.threshold, db=parsed.db, **chosen), parsed.json
    )


def report(table: "pd.DataFrame", as_json: bool) -> int:
    from npbench.reports import frames, words

    rows = frames.records(table)
    if as_json:
        print_json(rows)
    elif rows:
        lines = [
            (
                *(words.case(row), words.port(row), row["threads"]),
                *(words.seconds(row["base_s"]), words.seconds(row["new_s"]), words.times(row["ratio"])),
                *(
                    words.interval(row["ratio_low"], row["ratio_high"]),
                    row["trials"],
                    row["verdict"],
                    row["note"],
                ),
            )
            for row in rows
        ]
        print_table(_HEADINGS, lines, right=_HEADINGS[2:8])
        say("\n" + ", ".join(f"{count} {verdict}" for verdict, count in Counter(table["verdict"]).items()))
    code = exit_code(table.attrs)
    if not code and not table.attrs["compared"]:
        say("nothing to compare: no cell is ok in the base and was tried on the new side", error=True)
        return 3
    return code
