"""Comparing stored cells with those of a server."""

import os
import re

from npbench import keys
from npbench.errors import UsageError
from npbench.records import Findings
from npbench.regress import compare as stored
from npbench.regress.changes import Change
from npbench.regress.options import CompareOptions
from npbench.regress.requested_cells import Selections
from npbench.results.store import rows

_URL = re.compile(r"https?://", re.IGNORECASE)


def compare(options: CompareOptions) -> Findings[Change]:
    """The base may be `URL` or `URL#RUN`."""
    base, new = os.fspath(options.base), os.fspath(options.new)
    if _URL.match(new):
        raise UsageError("only the base can be a server; name the new side's run or database file")
    if not _URL.match(base):
        return stored.compare(options)
    from npbench.share.client import Server  # Late: `requests` is slow to import.

    address, _, run = base.partition("#")
    now = stored.read(new, options.db)
    # Without the new side's own runs: once they are pushed, they would be compared with themselves.
    wanted = {name: sorted({cell[name] for cell in now.selections.cells}) for name in ("machine", "run")}
    with Server(address) as server:
        asked = {"machines": wanted["machine"], "without": wanted["run"], "run": run or None}
        answer = server.ask("POST", "/api/base", *rows.TABLES, json=asked)
    try:
        # Not by its address, which a comment would publish.
        old = stored.side(rows.only(**answer), f"{run} on the server" if run else "the server")
    except (LookupError, TypeError, ValueError) as error:
        raise UsageError(
            f"{server.address}: its rows are not of this npbench's format ({error!r}); give both the same version"
        ) from None
    found = stored.judge(old._replace(selections=_current(old.selections, now.selections)), now, options)
    if wanted["machine"] and not old.selections.cells:
        which = "other run" if not run else f"other run called {run}"
        found.attrs["notes"].append(
            f"the server has no {which} of the machine {', '.join(wanted['machine'])}"
        )
    return found


def _current(base: Selections, new: Selections) -> Selections:
    """A server forgets nothing. Leave out other suites' namesakes, and benchmarks that the base itself has dropped."""
    in_both = set(map(keys.BENCHMARK.of, base.cells)).intersection(map(keys.BENCHMARK.of, new.cells))
    matched, measured = {name for _, name in in_both}, {cell["benchmark"] for cell in new.cells}
    kept = []
    for of_run in keys.Key("run").groups(base.cells):
        ended = max(cell["time"] for cell in of_run)
        later = Selections([cell for cell in base.cells if cell["time"] > ended], base.requests)
        for cell in of_run:
            is_namesake = cell["benchmark"] in matched and keys.BENCHMARK.of(cell) not in in_both
            if not (is_namesake or (cell["benchmark"] not in measured and later.includes(cell, base))):
                kept.append(cell)
    return Selections(kept, base.requests)
