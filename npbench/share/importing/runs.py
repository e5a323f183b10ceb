"""Storing other programs' files as runs."""

import dataclasses
import json
import math
import re
import statistics
import time
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from npbench import cache
from npbench.arguments import texts
from npbench.errors import UsageError
from npbench.records import EXTERNAL, Cell, Findings, Outcome, Trial
from npbench.results.store import rows
from npbench.results.store.database import Store
from npbench.share.importing import google_benchmark, pytest_benchmark
from npbench.share.importing.report import Malformed, Report, Timing
from npbench.share.options import ImportOptions

COLUMNS = ("file", "program", "run", "machine", "cells", "trials", "new")
_MAX_BYTES = 200_000_000
_ZERO = "its time is 0, so nothing was measured"


def import_results(options: ImportOptions) -> Findings[dict[str, Any]]:
    if not (files := texts(options.files)):
        raise UsageError("import: name at least one file")
    if options.commit is not None and not re.fullmatch(r"[0-9a-f]{7,64}(-dirty)?", options.commit):
        raise UsageError(
            f'--commit: "{options.commit}" is no commit\'s hash; `git rev-parse HEAD` prints one'
        )
    reports = {file: _read(file) for file in files}
    groups = [reports] if options.together else [{file: report} for file, report in reports.items()]
    made = [_run(group, options) for group in groups]  # All of them first: a bad one leaves `db` as it was.
    with Store(options.db, write=True) as store:
        known = {run["id"]: run for run in store.runs()}
        listed, notes = [], []
        for group, batch in zip(groups, made, strict=True):
            (run,), name = batch["runs"], " ".join(group)
            if is_new := run["id"] not in known:
                # A file's date is in whole seconds. Within one, runs keep the order in which they came.
                tied = [one["started"] for one in known.values() if 0 <= one["started"] - run["started"] < 1]
                run["started"] = max(tied) + 1e-3 if tied else run["started"]
                known[run["id"]] = run
            elif any(
                run[column] not in (None, known[run["id"]][column]) for column in ("label", "git_commit")
            ):
                notes.append(f"{name}: was imported before, and keeps the label and commit that it got then")
            counts = {table: len(batch[table]) for table in ("cells", "trials")}
            about = {"file": name, "program": next(iter(group.values())).program, "run": run["id"]}
            listed.append(about | {"machine": run["machine"]} | counts | {"new": is_new})
        store.add(rows.joined(*(batch for batch, row in zip(made, listed, strict=True) if row["new"])))
        if (last := store.resolve_run("last")) not in {row["run"] for row in listed}:
            notes.append(f"`last` still means run {last}, which has a later date; see --date")
        if options.label and len(listed) > 1:
            notes.append("each file is a run, and a label means the newest; --together makes one run of them")
        notes += filter(None, [store.finish()])
    return Findings(listed, COLUMNS, {"notes": notes})


def _read(file: str) -> Report:
    try:
        with Path(file).expanduser().open("rb") as stream:
            if len(content := stream.read(_MAX_BYTES + 1)) > _MAX_BYTES:
                raise Malformed(
                    f"is over the limit of {_MAX_BYTES // 10**6} MB; measure fewer benchmarks at once"
                )
        document = json.loads(content)
        if not isinstance(document, dict) or not document.keys() & {"context", "machine_info"}:
            raise Malformed(
                'has neither Google Benchmark\'s "context" nor pytest-benchmark\'s "machine_info"'
            )
        report = (google_benchmark if "context" in document else pytest_benchmark).read(document)
        if not report.timings:
            raise Malformed("holds no benchmark; check the filter that it was measured with")
        return report
    except OSError as error:
        raise UsageError(f"{file}: {error.strerror}") from None
    except json.JSONDecodeError as error:
        raise UsageError(
            f"{file}: not valid JSON at line {error.lineno}, column {error.colno} ({error.msg}); the program may "
            "have died or printed into it, so write it again with --benchmark_out=FILE or --benchmark-json FILE"
        ) from None
    except UnicodeDecodeError:
        raise UsageError(f"{file}: is not UTF-8 text; save it as UTF-8") from None
    except RecursionError:
        raise UsageError(f"{file}: is nested too deeply to be a file of benchmarks") from None
    except (Malformed, ValueError) as cause:
        raise UsageError(f"{file}: {cause}") from None


def _run(reports: dict[str, Report], options: ImportOptions) -> rows.Rows:
    """Its id follows from what was measured, so that a file which is imported twice is stored once."""
    machine, commit = (
        _common("machine", {file: _machine(file, one, options) for file, one in reports.items()}),
        options.commit or _common("commit", {file: one.commit for file, one in reports.items()}),
    )
    distinct = dict(
        sorted({cache.digest(one.date, one.suite, one.timings): one for one in reports.values()}.items())
    )
    first = next(iter(distinct.values()))
    place = {"machine": machine, "numpy": "", "hardware": first.hardware | {"name": machine}}
    run = rows.RunRow(
        id=cache.digest(machine, options.framework, *distinct)[:12],
        started=min(_started(file, one, options.date) for file, one in reports.items()),
        label=rows.column(options.label),
        git_commit=rows.column(commit),
        plan="{}",
        **rows.place(place | {"environment": first.software | {"host": first.host}}),
    )
    return rows.joined(rows.only(runs=[run]), *_trials(run, list(distinct.values()), options.framework))


def _trials(run: rows.RunRow, reports: list[Report], framework: str | None) -> Iterator[rows.Rows]:
    rounds: Counter[str] = Counter()
    for report in reports:
        for timing in report.timings:
            cell = _cell(run["id"], report, timing, framework or report.framework)
            outcome = _outcome(timing, report.program)
            batch = rows.of_trial(Trial(cell, rounds[cell.id], outcome))
            batch["trials"][0] |= {"id": f"{cell.id}-{rounds[cell.id]}", "finished": run["started"]}
            if outcome.samples_ns:  # The mean of a loop can be less than a nanosecond.
                batch["trials"][0]["median_s"] = statistics.median(outcome.samples_ns) / 1e9
            rounds[cell.id] += 1
            yield batch


def _cell(run: str, report: Report, timing: Timing, framework: str) -> Cell:
    # The numbers only put the small cases first.
    numbers = {
        f"arg{place}": int(text) for place, text in enumerate(re.findall(r"\d{1,15}", timing.arguments)[:4])
    }
    names = {"benchmark": timing.benchmark, "suite": report.suite, "overrides": timing.arguments}
    values: dict[str, Any] = {
        field.name: "" for field in dataclasses.fields(Cell) if field.default is dataclasses.MISSING
    }
    values |= names | {"id": cache.digest(run, framework, *names.values()), "run": run, "threads": 0}
    values |= {"short_name": timing.benchmark, "framework": framework, "full_name": framework}
    values |= {"preset": EXTERNAL, "parameters": numbers | {"arguments": timing.arguments}}
    return Cell(**values, variant="default", origin=EXTERNAL)


def _outcome(timing: Timing, program: str) -> Outcome:
    if timing.status != "unchecked":
        return Outcome(timing.status, timing.reason or f"{program} gave no reason")
    if not statistics.median(timing.samples_ns):
        return Outcome("error", _ZERO)
    samples: list[Any] = [math.floor(one) if one.is_integer() else one for one in timing.samples_ns]
    settings = {"remarks": list(timing.remarks)} if timing.remarks else {}
    reason = f"{program} measured it, and npbench has not seen its answer"
    return Outcome("unchecked", reason, samples, settings=settings, metrics=timing.metrics)


def _machine(file: str, report: Report, options: ImportOptions) -> str:
    if not (options.machine or report.hardware):
        raise UsageError(
            f"{file}: says too little of its hardware to tell devices apart; name it with --machine"
        )
    fingerprint = cache.digest(json.dumps(report.hardware, sort_keys=True))[:8]
    return options.machine or f"{report.hardware.get('architecture') or 'device'}-{fingerprint}"


def _common(what: str, by_file: dict[str, Any]) -> Any:
    (first, value), *others = by_file.items()
    for file, other in others:
        if other != value:
            raise UsageError(f"{file}: is of another {what} than {first}; import them without --together")
    return value


def _started(file: str, report: Report, given: str | None) -> float:
    if given == "now":
        return time.time()
    try:
        return datetime.fromisoformat(report.date if given is None else given).timestamp()
    except (ValueError, OverflowError):
        wrong = f'{file}: its date "{report.date}"' if given is None else f'--date: "{given}"'
        raise UsageError(
            f"{wrong} is not like 2026-01-31T12:00:00+01:00; give --date one that is, or `now`"
        ) from None
