"""Show the latest cells, or those of one run."""

import argparse

from npbench.cli import parsing
from npbench.cli.printing import print_json, say
from npbench.errors import UsageError


def configure(parser: argparse.ArgumentParser) -> None:
    from npbench.results.options import ResultsOptions

    parsing.add_options(parser, ResultsOptions)
    formats = parser.add_mutually_exclusive_group()
    parsing.add_json(formats)
    formats.add_argument("--csv", action="store_true", help="print CSV")
    formats.add_argument("--markdown", action="store_true", help="print Markdown tables")
    formats.add_argument("--latex", action="store_true", help="print LaTeX tables that need no package")
    formats.add_argument(
        "--gbench", action="store_true", help="print Google Benchmark's JSON, of one machine"
    )
    parser.add_argument(
        "--matrix", action="store_true", help="tabulate each framework's best speedup, as in the heatmap"
    )


def execute(parsed: argparse.Namespace) -> int:
    if parsed.matrix and (parsed.json or parsed.csv or parsed.gbench):
        raise UsageError("--matrix is for tables: use it alone, or with --markdown or --latex")

    from npbench.cli.cell_tables import print_cells, print_titled
    from npbench.cli.statuses import tally
    from npbench.records import RANKED_MODES, Findings
    from npbench.report import google_benchmark, markup, matrix, privacy, remarks, tables
    from npbench.results import summaries
    from npbench.results.options import ResultsOptions
    from npbench.results.queries import read

    found, places = read(parsing.read_options(parsed, ResultsOptions))
    if parsed.markdown or parsed.latex or parsed.gbench:  # These are made to be published.
        found = privacy.Veil(places.values()).cells(found)
    if parsed.json:
        print_json(Findings(found, summaries.COLUMNS).records())
    elif parsed.csv:
        from npbench import frames  # Late: pandas is slow to import.

        print(frames.to_csv(frames.frame(Findings(found, summaries.COLUMNS))), end="")
    elif parsed.gbench:
        document, notes = google_benchmark.document(found, places)
        print_json(document)
        for note in (*notes, *remarks.warnings(found)):
            say(note, error=True)
    elif parsed.markdown or parsed.latex or parsed.matrix:
        for group in matrix.groups(found):
            table = tables.of_best(group) if parsed.matrix else tables.of_cells(group)
            if parsed.markdown or parsed.latex:
                say((markup.as_markdown if parsed.markdown else markup.as_latex)(table))
            else:
                print_titled(table)
            if parsed.matrix and group[0]["mode"] in RANKED_MODES:
                for note in remarks.outdated(group):
                    say(note, error=True)
        for warning in (*remarks.drift(found), *remarks.warnings(found)):
            say(warning, error=True)
    else:
        print_cells(found)
        for remark in remarks.drift(found):
            say(remark)
        if found:
            say(tally(found))
    if not found:
        plain = not (parsed.json or parsed.csv or parsed.gbench or parsed.markdown or parsed.latex)
        say("no cells; `npbench run` measures some", error=not plain)
    return 0
