"""Compare every port with its reference, without timing, and audit the benchmarks themselves."""

import argparse

from npbench.cli import parsing
from npbench.cli.printing import exit_code, print_json, print_table, progress_bar, say


def configure(parser: argparse.ArgumentParser) -> None:
    from npbench.measure.options import CheckOptions

    parsing.add_options(parser, CheckOptions)
    parsing.add_json(parser)


def execute(parsed: argparse.Namespace) -> int:
    from npbench.cli.statuses import print_reasons, tally
    from npbench.measure.check import check
    from npbench.measure.options import CheckOptions

    with progress_bar() as progress:
        found = check(parsing.read_options(parsed, CheckOptions, progress=progress))
    rows = found.rows
    if parsed.json:
        print_json(rows)
        return exit_code(found.attrs)

    audits = [row for row in rows if row["check"] == "audit"]
    ports = [row for row in rows if row["check"] == "port"]
    print_reasons(ports)
    for row in audits:
        if row["status"] != "ok":
            say(f"{row['benchmark']} · audit: {row['reason']}")
    summary = [("audit", f"{sum(row['status'] == 'ok' for row in audits)} of {len(audits)}", "")]
    for name in dict.fromkeys(row["framework"] for row in ports):
        own = [row for row in ports if row["framework"] == name]
        valid = {(row["suite"], row["benchmark"]) for row in own if row["status"] == "ok"}
        summary.append((name, f"{len(valid)} of {len(audits)}", tally(own)))
    print_table(("check", "benchmarks ok", "cells"), summary, right=("benchmarks ok",))
    return exit_code(found.attrs)
