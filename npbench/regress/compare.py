"""What got slower or faster between two stored runs, or two databases."""

import os
from typing import NamedTuple

from npbench.arguments import PathLike, positive, texts
from npbench.records import Findings
from npbench.regress import changes
from npbench.regress.options import CompareOptions
from npbench.regress.requested_cells import Selections
from npbench.results import queries, summaries
from npbench.results.stats.verdicts import COMPARE_ALPHA
from npbench.results.store import rows
from npbench.results.store.database import Store


class Side(NamedTuple):
    selections: Selections
    name: str


def compare(options: CompareOptions) -> Findings[changes.Change]:
    return judge(read(os.fspath(options.base), options.db), read(os.fspath(options.new), options.db), options)


def judge(base: Side, new: Side, options: CompareOptions) -> Findings[changes.Change]:
    share = positive("threshold", options.threshold) / 100
    old, now = base.selections, new.selections
    chosen = set(map(id, queries.named(old.cells + now.cells, options)))
    found, notes = changes.between(
        [cell for cell in old.cells if id(cell) in chosen],
        [cell for cell in now.cells if id(cell) in chosen],
        share,
        COMPARE_ALPHA,
        paired=False,
        # A failure counts unless the base is known to have left the cell out; an absence only if it is known not to.
        asked_of_base=lambda cell: old.includes(cell, now) is not False,
        asked_of_new=lambda cell: now.includes(cell, old) is True,
    )
    judged = changes.judged(found, notes, texts(options.accept))
    judged.attrs.update(sides=(base.name, new.name), undecided=bool(changes.undecided(found, share)))
    return judged


def read(name: str, db: PathLike) -> Side:
    """A run in `db`, or a database file."""
    is_file = os.path.isfile(name) or name.endswith(".db")
    with Store(name if is_file else db) as store:
        return side(store.read() if is_file else store.read(run=store.resolve_run(name)), name)


def side(stored: rows.Rows, name: str) -> Side:
    found = summaries.latest(summaries.summarise(stored))
    used = {cell["run"] for cell in found}
    runs = [run for run in stored["runs"] if run["id"] in used]
    commits = {run["git_commit"] for run in runs}
    requests = {run["id"]: rows.stored_plan(run).get("request", {}) for run in runs}
    commit = commits.pop() if len(commits) == 1 else ""
    return Side(Selections(found, requests), changes.side_name(name, commit))
