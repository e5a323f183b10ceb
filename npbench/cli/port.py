"""Write the fastest port of your own function, or of a benchmark, as a checked file."""

import argparse
import sys
from pathlib import Path

from npbench.cli import parsing
from npbench.cli.printing import progress_bar, say


def configure(parser: argparse.ArgumentParser) -> None:
    from npbench.port.options import PortOptions

    parsing.add_options(parser, PortOptions)


def execute(parsed: argparse.Namespace) -> int:
    from npbench.port import destination, export
    from npbench.port.options import PortOptions
    from npbench.results import words

    try:
        with progress_bar() as progress:
            ported = export.port(parsing.read_options(parsed, PortOptions, progress=progress))
    except export.NotPorted as failure:
        say(str(failure), error=True)
        return 1
    for note in ported["notes"]:
        say(note, error=True)
    checked = (
        "checked against NumPy" if ported["status"] == "ok" else f"unchecked, because {ported['reason']}"
    )
    checked += f", also on {words.count(ported['fuzzed'], 'other case')}" * bool(ported["fuzzed"])
    inputs = f" for {ported['dtype']} inputs" * bool(words.dtype(ported))
    what = f"the {ported['origin']} port {words.port(ported)} of {ported['benchmark']}{inputs}, {checked}"
    if ported["path"] is None:
        sys.stdout.flush()
        sys.stdout.buffer.write(ported["text"].encode())  # Python's files are UTF-8 in any locale.
        say(what, error=True)
    else:
        say(f"wrote {destination.shown(Path(ported['path']))}: {what}\nuse it with:\n\n    {ported['usage']}")
    return 0
