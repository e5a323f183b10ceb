"""What became of cells, in words."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from npbench.cli.printing import say
from npbench.keys import Columns
from npbench.records import FAILED
from npbench.results import words

_OUTPUT_LINES = 6


def print_reasons(cells: Sequence[Columns]) -> None:
    """Why each cell is not `ok`; a reason that many of a framework's cells share is said once."""
    shared = defaultdict(list)
    for cell in cells:
        if cell["status"] != "ok":
            shared[words.port(cell), cell["status"], cell["reason"]].append(cell)
    for (port, status, reason), alike in sorted(shared.items(), key=lambda item: item[0][1] in FAILED):
        if status == "unavailable" or len(alike) > 3:
            say(f"{port}: {status}{f' on {len(alike)} benchmarks' * (len(alike) > 1)}: {reason}")
        else:
            for cell in alike:
                say(words.failure(cell))
        if status == "crashed":  # Any other status has its cause in the reason.
            for line in alike[0]["output"].strip().splitlines()[:_OUTPUT_LINES]:
                say(f"    {line}")


def tally(cells: Sequence[Columns]) -> str:
    return ", ".join(
        f"{count} {status}" for status, count in Counter(c["status"] for c in cells).most_common()
    )
