"""Compare every port with its reference, without timing, and audit the benchmarks themselves."""

import argparse

from npbench.cli import parsing
from npbench.cli.printing import exit_code, print_json, print_table, progress_bar, say


def configure(parser: argparse.ArgumentParser) -> None:
    from npbench.measure.options import CheckOptions

    parsing.add_options(parser, CheckOptions)
    parsing.add_json(parser)


def execute(parsed: argparse.Namespace) -> int:
    from npbench import keys
    from npbench.cli.statuses import print_reasons, tally
    from npbench.measure.check import check
    from npbench.measure.options import CheckOptions
    from npbench.records import FAILED
    from npbench.results import words

    with progress_bar() as progress:
        found = check(parsing.read_options(parsed, CheckOptions, progress=progress))
    rows = found.rows
    if parsed.json:
        print_json(rows)
        return exit_code(found.attrs)

    cell = (keys.CASE + keys.PORT).of
    audits = [row for row in rows if row["check"] == "audit"]
    ports = [row for row in rows if row["check"] == "port"]
    print_reasons(ports)
    for row in audits:
        if row["status"] != "ok":
            say(f"{words.case(row)} · audit: {row['reason']}")
    fuzzed = [row for row in rows if row["check"] == "fuzz"]
    for row in fuzzed:
        if row["status"] != "ok":
            say(words.failure(row) + f"\n    {row['command']}" * bool(row["command"]))
    summary = [("audit", f"{sum(row['status'] == 'ok' for row in audits)} of {len(audits)}", "")]
    for name in dict.fromkeys(row["framework"] for row in ports):
        own = [row for row in ports if row["framework"] == name]
        # A port that fails its fuzzing counts by that.
        failed = {cell(row): row for row in fuzzed if row["status"] in FAILED}
        own = [failed.get(cell(row), row) for row in own]
        valid = {keys.CASE.of(row) for row in own if row["status"] == "ok"}
        summary.append((name, f"{len(valid)} of {len(audits)}", tally(own)))
    print_table(("check", "benchmarks ok", "cells"), summary, right=("benchmarks ok",))
    if fuzzed:
        skipped, declined = sum(row["skipped"] for row in fuzzed), sum(row["declined"] for row in fuzzed)
        parts = [f"{words.count(sum(row['cases'] for row in fuzzed), 'case')} passed"]
        parts += [f"{skipped:,} skipped because the reference has no clear answer"] * bool(skipped)
        parts += [f"{declined:,} outside a port's stated assumptions"] * bool(declined)
        say(f"fuzzed {words.count(len(fuzzed), 'port')}: {', '.join(parts)}")
    return exit_code(found.attrs)
