"""A run's rows as they leave this machine: what an archive holds of them, with still fewer paths."""

import contextlib
import functools
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args, get_type_hints

from npbench import cache
from npbench.measure import source_files
from npbench.report.privacy import Veil
from npbench.reproduce import packed_rows
from npbench.results.store import damage, one_run, rows
from npbench.results.store.database import Store

ROW_TYPES = {table: get_args(hint)[0] for table, hint in get_type_hints(rows.Rows).items()}
# Cells are matched by their parameters, and samples are only numbers.
_VEILED = damage.JSON_NAMES - {"parameters", "samples_ns"}
_WITHHELD = "the reason was not pushed: it may quote the `env` of a descriptor that has changed or gone since"


def fingerprints(store: Store, runs: Sequence[str]) -> dict[str, str]:
    """For those of these runs that have trials, a digest that is equal wherever they have the same ones."""
    statement = "SELECT trials.id FROM cells JOIN trials ON trials.cell = cells.id WHERE run = ?"
    waiting = rows.joined(*store.waiting())
    run_of = {cell["id"]: cell["run"] for cell in waiting["cells"]}
    found = {}
    for run in runs:
        ids = {row["id"] for row in store.query(statement, [run])}
        ids |= {trial["id"] for trial in waiting["trials"] if run_of.get(trial["cell"]) == run}
        if ids:
            found[run] = cache.digest(*sorted(ids))
    return found


def whole(store: Store, run: str, suites: Sequence[str]) -> rows.Rows:
    """With samples and sources. `suites` are folders that have moved since the run."""
    stored = one_run.whole_run(store, run)
    secrets, unknown = _secrets(stored, suites)
    doubtful = {cell["id"] for cell in stored["cells"] if cell["framework"] in unknown}
    for trial in stored["trials"]:
        if trial["cell"] in doubtful and trial["reason"]:
            trial["reason"] = _WITHHELD
    return cleaned(stored, secrets)


def cleaned(stored: rows.Rows, secrets: Sequence[str] = ()) -> rows.Rows:
    """Also without the columns that a user has added to the tables."""
    veil = Veil(rows.places(stored).values())
    shown = functools.cache(lambda text: rows.column(veil.values(json.loads(text))))

    def clean(table: str, row: dict[str, Any]) -> dict[str, Any]:
        return {
            name: shown(value) if name in _VEILED and "/" in (value or "") else value
            for name, value in row.items()
            if name in ROW_TYPES[table].__annotations__
        }

    return rows.mapped(packed_rows.for_strangers(stored, secrets), clean)


def _secrets(stored: rows.Rows, suites: Sequence[str]) -> tuple[list[str], set[str]]:
    """What the `env` of the run's descriptors withholds, and the frameworks of which that cannot be known."""
    plan = rows.stored_plan(stored["runs"][0])
    if "sources" not in plan and plan.get("request", {}).get("suites"):  # from before files were recorded
        return [], {cell["framework"] for cell in stored["cells"]}
    secrets: list[str] = []
    unknown = set()
    for root in (root for root in plan.get("sources", ()) if not root["built_in"]):
        for name in (name for name in root["files"] if source_files.may_have_env(Path(name))):
            for path in (Path(folder, name) for folder in (root["folder"], *suites)):
                with contextlib.suppress(OSError):
                    if source_files.digest(path) == root["files"][name]:
                        secrets += source_files.withheld(path, path.read_bytes()).values()
                        break
            else:
                unknown.add(Path(name).stem)
    return secrets, unknown
