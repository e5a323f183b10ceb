"""Records as the rows of the tables, with JSON columns as text."""

import dataclasses
import json
import statistics
import time
import uuid
from typing import Any

from npbench.catalog import redaction
from npbench.records import Trial

Row = dict[str, Any]
Rows = dict[str, list[Row]]  # by table
TABLES = ("runs", "hosts", "sources", "cells", "trials")


def nothing() -> Rows:
    return {table: [] for table in TABLES}


def joined(*batches: Rows) -> Rows:
    """All rows of `batches`, each once."""
    return {
        table: list({row["id"]: row for batch in batches for row in batch.get(table, ())}.values())
        for table in TABLES
    }


def places(rows: Rows) -> dict[tuple[str, str], Row]:
    """By run and host: the run's row, with the machine, hardware and environment in which that host measured."""
    found = {(run["id"], ""): run for run in rows["runs"]}
    for host in rows.get("hosts", ()):
        found[host["run"], host["host"]] = found[host["run"], ""] | host | {"id": host["run"]}
    return found


def as_row(values: dict[str, Any]) -> Row:
    return {key: _column(value) for key, value in values.items()}


def of_trial(trial: Trial) -> Rows:
    outcome = trial.outcome
    samples = outcome.samples_ns
    row = {
        "id": uuid.uuid4().hex,
        "cell": trial.cell.id,
        "round": trial.round,
        "finished": time.time(),
        "status": outcome.status,
        "reason": outcome.reason,
        "samples": len(samples),
        # A coarse clock can read 0, which has no logarithm.
        "median_s": max(statistics.median(samples), 1) / 1e9 if samples else None,
        "outliers": _outliers(samples),
        "load_s": outcome.load_s,
        "first_call_s": outcome.first_call_s,
        "cache": outcome.cache,
        "settings": outcome.settings,
        "peak_memory": outcome.peak_memory,
        "crowding": outcome.crowding,
        "latency": outcome.latency,
        "metrics": outcome.metrics,
        "output": outcome.output,
        "samples_ns": samples,
    }
    return {
        "sources": [as_row({"id": digest, "text": text}) for digest, text in trial.sources.items()],
        "cells": [as_row(dataclasses.asdict(trial.cell) | {"host": trial.host})],
        "trials": [as_row(row)],
    }


def _outliers(samples: list[int]) -> int:
    """How many samples lie outside Tukey's fences. They stay: a median does not mind them."""
    if len(samples) < 4:
        return 0
    low, _, high = statistics.quantiles(samples, method="inclusive")
    reach = 1.5 * (high - low)
    return sum(not low - reach <= sample <= high + reach for sample in samples)


def _column(value: Any) -> Any:
    if isinstance(value, dict | list):
        return redaction.urls(json.dumps(value, sort_keys=True, separators=(",", ":")))
    # SQLite refuses the surrogates that stand for undecodable bytes in file names and messages.
    return redaction.urls(value.encode(errors="replace").decode()) if isinstance(value, str) else value
