"""Compare every port with its reference, without timing, and audit the benchmarks themselves."""

import argparse

from npbench.cli import parsing
from npbench.cli.printing import exit_code, print_json, print_table, progress_bar, say


def configure(parser: argparse.ArgumentParser) -> None:
    parsing.add_work(parser, preset="tiny")
    parser.add_argument("-j", "--jobs", type=int, metavar="N", help="workers at once (default: one per core)")


def execute(parsed: argparse.Namespace) -> int:
    from npbench.api.checking import check
    from npbench.cli.cell_tables import print_reasons, tally
    from npbench.reports.frames import records

    with progress_bar() as progress:
        table = check(**parsing.work(parsed), jobs=parsed.jobs, progress=progress)
    rows = records(table)
    if parsed.json:
        print_json(rows)
        return exit_code(table.attrs)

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
    return exit_code(table.attrs)
