"""A stored run, read back to be measured again or packed."""

import dataclasses
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from npbench import keys
from npbench.errors import UsageError
from npbench.measure import provenance
from npbench.measure.request import KernelRequest
from npbench.measure.source_files import Root
from npbench.models.request import ModelRequest
from npbench.records import BASELINE, RunSettings
from npbench.reproduce import stored_request
from npbench.results import summaries
from npbench.results.store import rows
from npbench.results.store.database import Store

HARDWARE = ("cpu", "architecture", "cores", "memory_gib", "gpus")
# What every row has held of a place. Later ones hold more.
_ALWAYS = {
    "hardware": {*HARDWARE, "name", "os"},
    "environment": {"host", "python", "packages", "blas", "frameworks"},
}


@dataclass(frozen=True)
class StoredRun:
    id: str
    plan: dict[str, Any]
    seed: int
    request: KernelRequest | ModelRequest
    settings: RunSettings
    roots: list[Root]  # none in a row from before they were recorded
    cells: list[summaries.Summary]
    trials: list[keys.Columns]  # in the order in which they finished, each with its cell's columns
    places: dict[str, dict[str, Any]]  # by host: where its cells were measured, with the JSON columns parsed

    @property
    def interpreters(self) -> dict[str, dict[str, Any]]:
        """The Python and the packages of each framework that ran in an environment of its own."""
        found = (place["environment"].get("interpreters", {}) for place in self.places.values())
        return {name: software for one in found for name, software in one.items()}


def read(store: Store, run: str) -> StoredRun:
    """Raises `UsageError` for a run that cannot be measured again."""
    wanted = store.resolve_run(run)
    try:
        return _read(store, wanted)
    except (LookupError, TypeError, ValueError) as error:
        raise UsageError(
            f"{store.path}: run {wanted} is damaged, or from a newer npbench ({error!r}); name another run"
        ) from None


def _read(store: Store, run: str) -> StoredRun:
    record = next(row for row in store.runs() if row["id"] == run)
    if rows.is_of_gate(record):
        raise UsageError(f"run {run} is one side of a gate, which keeps no checkout; run the gate again")
    if not (plan := rows.stored_plan(record)):
        raise UsageError(
            f"run {run} was imported from NPBench or another program, which records no plan or sources; "
            "measure its benchmarks with `npbench run`"
        )
    stored = store.read(run=run)
    # NPBench's scripts time no baseline where an earlier run has one.
    borrows = len({cell["benchmark"] for cell in stored["cells"]}) > sum(
        map(summaries.is_baseline, stored["cells"])
    )
    every = summaries.summarise(
        rows.joined(store.read(framework=BASELINE) if borrows else rows.only(), stored)
    )
    found = summaries.latest([cell for cell in every if cell["run"] == run])
    if not found:
        raise UsageError(
            f"run {run} ended before it stored a result; complete it with `npbench run --resume`"
        )
    if found[0]["mode"] == "traced":
        raise UsageError(
            f"run {run} was traced, and traced times are never compared; name a run that was not traced"
        )
    by_id = {cell["id"]: {**cell, "parameters": json.loads(cell["parameters"])} for cell in stored["cells"]}
    trials: list[keys.Columns] = [
        {**by_id[one["cell"]], **one} for one in sorted(stored["trials"], key=lambda one: one["finished"])
    ]
    places = {
        host: {**place, **{name: _parsed(place, name) for name in _ALWAYS}}
        for (_, host), place in rows.places(stored).items()
        if any(cell["host"] == host for cell in found)
    }
    request, settings = stored_request.restore(plan), provenance.stored_settings(plan)
    roots = [Root(**root) for root in plan.get("sources", ())]
    return StoredRun(run, plan, plan["seed"], request, settings, roots, found, trials, places)


def _parsed(place: keys.Columns, column: str) -> dict[str, Any]:
    values = json.loads(place[column])
    if lacking := _ALWAYS[column] - set(values):
        raise KeyError(f"{column}.{min(lacking)}")
    return values


def place_in_archive(number: int, root: Root) -> str:
    """A suite without a name of its own goes by its folder's."""
    return f"sources/{number}/{root.name.replace('/', '_')}"


def relocated(value: Any, places: dict[str, Path]) -> Any:
    """A copy in which the paths inside the folders of `places` lead to their new ones."""
    if isinstance(value, dict):
        return {name: relocated(item, places) for name, item in value.items()}
    if isinstance(value, tuple | list):
        return type(value)(relocated(item, places) for item in value)
    inside = [old for old in places if isinstance(value, str) and Path(value).is_relative_to(old)]
    if not inside:
        return value
    old = max(inside, key=len)
    return str(places[old] / Path(value).relative_to(old))


def moved(run: StoredRun, archive: Path) -> StoredRun:
    """The run as if it had been measured from the sources in an unpacked archive."""
    places = {root.folder: archive / place_in_archive(number, root) for number, root in enumerate(run.roots)}
    asked, home = run.plan["request"], run.plan.get("home")
    paths = {
        name: relocated(asked[name], places)
        for name in ("script", "benchmarks", "inference")
        if name in asked
    }
    return dataclasses.replace(
        run,
        request=stored_request.restore(run.plan | {"request": asked | paths}),
        settings=run.settings.but(home=new if (new := relocated(home, places)) != home else os.getcwd()),
        roots=[Root(str(places[root.folder]), root.suite, False, root.files) for root in run.roots],
    )
