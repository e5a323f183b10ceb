"""Measuring a stored or packed run again, and comparing."""

import os
import platform

from npbench import machine
from npbench.arguments import PathLike, absolute, positive, texts
from npbench.errors import UsageError
from npbench.measure.options import SessionOptions, usable_pins
from npbench.measure.session import Session
from npbench.models.request import ModelRequest, require_extra
from npbench.records import Findings, RunSettings
from npbench.regress import changes
from npbench.reproduce import differences, other_machine, packed_run, stored_run
from npbench.reproduce.options import ReplayOptions
from npbench.reproduce.packed_rows import host_alias
from npbench.reproduce.replay_work import Replay, counterparts
from npbench.reproduce.stored_run import HARDWARE
from npbench.results import words
from npbench.results.stats.verdicts import COMPARE_ALPHA
from npbench.results.store.database import Store
from npbench.results.summaries import Summary


def replay(options: ReplayOptions) -> Findings[changes.Change]:
    share = positive("threshold", options.threshold) / 100
    then = _open(os.fspath(options.run), options.db)
    if isinstance(then.request, ModelRequest):
        require_extra()
    again = Replay(then, [absolute(folder) for folder in texts(options.suites)])
    name, comparable = _machine(then, options.machine)
    settings, notes = _pinned(then.settings)
    label = options.label or f"replay-of-{then.id}"
    storing = SessionOptions(db=options.db, label=label, machine=name, progress=options.progress)
    with Session(again.request, settings, storing) as session:
        selected = again.request.select(settings, session.launcher)
        elsewhere = any(cell["machine"] not in comparable for cell in then.cells)
        plan = session.plan(again.work(selected, options.python or {}, adds_baselines=elsewhere))
        found = differences.find(again, plan)
        if options.announce:
            options.announce(found)
        measured = None if options.dry_run else session.measure(plan)
    if measured is None:
        judged = changes.judged([], notes)
        judged.attrs["run"] = None
    else:
        rows, remarks = _compare(again, measured.rows, comparable, share)
        judged = changes.judged(rows, [*notes, *measured.attrs["notes"], *remarks])
        judged.attrs.update(run=measured.attrs["run"], problems=measured.attrs["problems"])
    judged.attrs.update(replayed=then.id, differences=found)
    return judged


def _open(run: str, db: PathLike) -> stored_run.StoredRun:
    if not packed_run.is_archive(run):
        with Store(db) as store:
            return stored_run.read(store, run)
    folder = packed_run.unpacked(run)
    with Store(folder / packed_run.RESULTS) as store:
        return stored_run.moved(stored_run.read(store, "last"), folder)


def _machine(then: stored_run.StoredRun, given: str | None) -> tuple[str, set[str]]:
    """The name to store the replay under, and with it the run's machines whose times may be compared with ours."""
    if given is not None:
        return given, {given}
    here = machine.describe()
    alike = [
        place
        for place in then.places.values()
        if all(place["hardware"][key] == here[key] for key in HARDWARE)
    ]
    # A name that the user gave goes with the host: another like it may have been kept apart on purpose.
    ours = (platform.node(), host_alias(then.id, platform.node()))
    names = [place["hardware"]["name"] for place in alike if place["environment"]["host"] in ours]
    name = next(iter(names), here["name"])
    return name, {name} if alike else set()


def _pinned(settings: RunSettings) -> tuple[RunSettings, list[str]]:
    try:
        return settings.but(cores=usable_pins(settings.cores)), []
    except UsageError as error:
        note = f"replayed without pinning, because the run's cores cannot be used here ({error})"
        return settings.but(cores=()), [note]


def _compare(
    again: Replay, measured: list[Summary], comparable: set[str], threshold: float
) -> tuple[list[changes.Change], list[str]]:
    missing = again.missing(measured)
    now = measured + missing
    here = [cell for cell in again.cells if cell["machine"] in comparable]
    rows, notes = changes.between(here, now, threshold, COMPARE_ALPHA, paired=False)
    if others := [cell for cell in again.cells if cell["machine"] not in comparable]:
        more, remarks = other_machine.between(others, now, threshold)
        rows, notes = rows + more, notes + remarks
    kept = sum(old["status"] == new["status"] for old, new in counterparts(again.cells, now))
    notes.append(
        f"{kept} of {words.count(len(again.cells), 'cell')} kept the status that they had in the original run"
    )
    # Those that were ok have a row.
    notes += [
        words.failure(cell) for old, cell in counterparts(again.cells, missing) if old["status"] != "ok"
    ]
    return changes.ordered(rows), notes
