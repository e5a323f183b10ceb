"""The rows of the store's tables. A column that holds JSON is text here, as it is in the file."""

import dataclasses
import json
import statistics
import time
import uuid
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NotRequired, TypedDict, cast

from npbench import redaction
from npbench.records import GATE, Status, Trial


class Place(TypedDict):
    """Where something was measured."""

    machine: str
    numpy: str
    hardware: str  # JSON
    environment: str  # JSON


class RunRow(Place):
    id: str
    started: float
    label: str | None
    git_commit: str | None
    plan: str  # JSON


class HostRow(Place):
    """A machine of a cluster that took part in a run."""

    id: str
    run: str
    host: str


class SourceRow(TypedDict):
    id: str  # a cell's `digest` or `source`
    text: str


class CellRow(TypedDict):
    """The fields of `Cell`, and the cluster's host that measured it."""

    id: str
    run: str
    host: str
    benchmark: str
    suite: str
    digest: str
    short_name: str
    kind: str
    domain: str
    dwarf: str
    preset: str
    overrides: str
    parameters: str  # JSON
    threads: int
    framework: str
    full_name: str
    version: str
    variant: str
    origin: str
    mode: str
    dtype: str
    source: str
    lines: int | None
    lines_changed: int | None
    offered: str | None  # JSON


class TrialRow(TypedDict):
    id: str
    cell: str
    round: int
    finished: float
    status: Status
    reason: str
    samples: int
    median_s: float | None
    outliers: int
    load_s: float | None
    first_call_s: float | None
    cache: str | None
    settings: str  # JSON
    peak_memory: int | None
    crowding: float | None
    latency: str | None  # JSON
    metrics: str | None  # JSON
    relative_error: float | None
    numpy_relative_error: float | None
    output: str
    samples_ns: NotRequired[str]  # JSON, which is read only where it is needed


class Rows(TypedDict):
    """Some rows of each table."""

    runs: list[RunRow]
    hosts: list[HostRow]
    sources: list[SourceRow]
    cells: list[CellRow]
    trials: list[TrialRow]


TABLES = tuple(Rows.__annotations__)
Places = Mapping[tuple[str, str], RunRow]  # as `places` gives them


def only(**tables: Iterable[Mapping[str, Any]]) -> Rows:
    """These rows, and none in the other tables. This is where what SQLite or JSON gave gets its type."""
    return cast(Rows, {table: list(tables.get(table, ())) for table in TABLES})


def by_table(rows: Rows) -> dict[str, list[dict[str, Any]]]:
    """For code that treats all tables alike."""
    return cast(dict[str, list[dict[str, Any]]], rows)


def joined(*batches: Rows) -> Rows:
    """All rows of `batches`, each once."""
    found = [by_table(batch) for batch in batches]
    return only(
        **{table: {row["id"]: row for batch in found for row in batch[table]}.values() for table in TABLES}
    )


def mapped(rows: Rows, change: Callable[[str, dict[str, Any]], dict[str, Any]]) -> Rows:
    """What `change` makes of each row, given its table's name."""
    return only(**{table: [change(table, row) for row in batch] for table, batch in by_table(rows).items()})


def places(rows: Rows) -> Places:
    """By run and host: the run's row, with the machine, hardware and environment in which that host measured."""
    found = {(run["id"], ""): run for run in rows["runs"]}
    for host in rows["hosts"]:
        found[host["run"], host["host"]] = cast(RunRow, {**found[host["run"], ""], **host, "id": host["run"]})
    return found


def place(described: Mapping[str, Any]) -> Place:
    """From the values of `environment.describe`."""
    return cast(Place, {name: column(described[name]) for name in Place.__annotations__})


def stored_plan(run: RunRow) -> dict[str, Any]:
    """A run's plan; empty if NPBench measured it, which keeps none."""
    plan = json.loads(run["plan"] or "{}")
    return {"trace": "", "end_to_end": False, "energy": False} | plan if "request" in plan else {}


def is_of_gate(run: RunRow) -> bool:
    """Whether it is one side of a gate. Its code may be an old revision, or a change that was then turned down."""
    return (run["plan"] or "").startswith(f'{{"{GATE}":')


def of_trial(trial: Trial) -> Rows:
    outcome = trial.outcome
    samples = outcome.samples_ns
    row = TrialRow(
        id=uuid.uuid4().hex,
        cell=trial.cell.id,
        round=trial.round,
        finished=trial.finished or time.time(),
        status=outcome.status,
        reason=column(outcome.reason),
        samples=len(samples),
        # A coarse clock can read 0, which has no logarithm.
        median_s=max(statistics.median(samples), 1) / 1e9 if samples else None,
        outliers=_outliers(samples),
        load_s=outcome.load_s,
        first_call_s=outcome.first_call_s,
        cache=outcome.cache,
        settings=column(outcome.settings),
        peak_memory=outcome.peak_memory,
        crowding=outcome.crowding,
        latency=column(outcome.latency),
        metrics=column(outcome.metrics),
        relative_error=outcome.relative_error,
        numpy_relative_error=outcome.numpy_relative_error,
        output=column(outcome.output),
        samples_ns=column(samples),
    )
    cell = dataclasses.asdict(trial.cell) | {"host": trial.host}
    return only(
        sources=[SourceRow(id=digest, text=column(text)) for digest, text in trial.sources.items()],
        cells=[{name: column(value) for name, value in cell.items()}],
        trials=[row],
    )


def _outliers(samples: list[int]) -> int:
    """How many samples lie outside Tukey's fences. They stay: a median does not mind them."""
    if len(samples) < 4:
        return 0
    low, _, high = statistics.quantiles(samples, method="inclusive")
    reach = 1.5 * (high - low)
    return sum(not low - reach <= sample <= high + reach for sample in samples)


def column(value: Any) -> Any:
    """A value as the store holds it: JSON for what SQLite has no type for, and no credentials in any address."""
    if isinstance(value, dict | list):
        return redaction.urls(json.dumps(value, sort_keys=True, separators=(",", ":")))
    # SQLite refuses the surrogates that stand for undecodable bytes in file names and messages.
    return redaction.urls(value.encode(errors="replace").decode()) if isinstance(value, str) else value
