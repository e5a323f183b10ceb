"""NPBench's rows as runs, cells and trials.

The rows themselves stay in `imported_results` and `imported_lcounts`. What is made of them is made afresh after
any change there, since a later row can complete an invocation or supply its baseline.
"""

import bisect
import functools
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from npbench import cache
from npbench.records import BASELINE, Cell, Outcome, Trial
from npbench.results.store import rows, sql
from npbench.results.store.rows import Rows, RunRow

ORIGIN = "imported"
SUITE = "npbench"
COLUMNS = {
    "results": "timestamp benchmark kind domain dwarf preset mode framework version details validated time".split(),
    "lcounts": "timestamp benchmark kind domain dwarf mode framework version details count npdiff".split(),
}
_UNVALIDATED = "NPBench did not validate it; measure it again to learn whether it is right"
_WARNINGS = {"jax": "NPBench's times for JAX include the copy of its inputs; measure it again"}
_LATEST_TIME = 2**35  # in the year 3058

Record = tuple[str, tuple[Any, ...]]  # one of NPBench's tables, and a row's values without its id


class Invocation(NamedTuple):
    """One call of NPBench's `Test.run`, which stamps all of its samples alike."""

    timestamp: float
    benchmark: str
    preset: str
    mode: str
    framework: str
    version: str


def is_stale(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT 1 FROM imported_state WHERE stale").fetchone() is not None


def rebuild(db: sqlite3.Connection) -> None:
    chosen = "FROM cells WHERE origin = :origin"
    db.execute(f"DELETE FROM trials WHERE cell IN (SELECT id {chosen})", {"origin": ORIGIN})
    db.execute(f"DELETE FROM runs WHERE id IN (SELECT run {chosen})", {"origin": ORIGIN})
    db.execute(f"DELETE {chosen}", {"origin": ORIGIN})
    for machine, records in _by_machine(db).items():
        for table, made in rows.by_table(rows.joined(*_convert(machine, records))).items():
            sql.insert(db, table, made)
    db.execute("UPDATE imported_state SET stale = 0")


def copy(source: sqlite3.Connection, target: sqlite3.Connection) -> None:
    """Give `target` those of NPBench's rows in `source` that it lacks."""
    if not (incoming := _by_machine(source)):
        return
    known = _by_machine(target)
    for machine, records in incoming.items():
        offered, held = Counter(records), Counter(known.get(machine, ()))
        # Copies of one file that have both grown may have done so on two machines.
        while offered - held and held - offered:
            offered -= held
            machine = _machine(machine, next(iter(offered)))
            held = Counter(known.get(machine, ()))
        new = list((offered - held).elements())
        for table, names in COLUMNS.items():
            added = (row | {"imported_from": machine} for row in _of_table(table, new))
            sql.insert(target, f"imported_{table}", added, [*names, "imported_from"])
    if is_stale(target):
        rebuild(target)


def _by_machine(db: sqlite3.Connection) -> dict[str, list[Record]]:
    found: dict[str, list[Record]] = defaultdict(list)
    # Rows that NPBench wrote into this very file are named after the first, which outlasts a copy.
    own = None
    for table, names in COLUMNS.items():
        listed = f"SELECT imported_from, {', '.join(names)} FROM imported_{table} ORDER BY id"
        for machine, *values in db.execute(listed):
            record = table, tuple(values)
            if machine is None:
                machine = own = own or _machine(record)
            found[machine].append(record)
    return found


def _machine(*evidence: object) -> str:
    return f"unknown-{cache.digest(*evidence)[:8]}"


def _of_table(table: str, records: list[Record]) -> Iterator[sql.Selected]:
    return (dict(zip(COLUMNS[table], values, strict=True)) for name, values in records if name == table)


def _convert(machine: str, records: list[Record]) -> Iterator[Rows]:
    samples: dict[Invocation, dict[str, list[sql.Selected]]] = defaultdict(lambda: defaultdict(list))
    for row in _of_table("results", records):
        texts = (str(row[name]) for name in Invocation._fields[1:])
        invocation = Invocation(_seconds(row["timestamp"]), *texts)
        samples[invocation][str(row["details"] or "default")].append(row)
    counts: dict[tuple[str, ...], tuple[int | None, int | None]] = {
        (row["benchmark"], row["framework"], row["details"]): (row["count"], row["npdiff"])
        for row in _of_table("lcounts", records)
        if type(row["count"]) is type(row["npdiff"]) is int
    }
    benchmarks, frameworks = _built_in_names()
    for run, invocation in _runs(machine, sorted(samples, key=lambda one: one.timestamp)):
        port = invocation.benchmark, invocation.framework
        mode = {} if invocation.mode == "main" else {"mode": invocation.mode}
        for variant, measured in samples[invocation].items():
            # DaCe's variants share one file, which NPBench counts as `default`.
            lines, changed = counts.get((*port, variant)) or counts.get((*port, "default"), (None, None))
            cell = Cell(
                id=cache.digest(machine, tuple(invocation), variant),
                run=run["id"],
                benchmark=benchmarks.get(invocation.benchmark, invocation.benchmark),
                suite=SUITE,
                digest="",
                short_name=invocation.benchmark,
                kind=str(measured[0]["kind"] or ""),
                domain=str(measured[0]["domain"] or ""),
                dwarf=str(measured[0]["dwarf"] or ""),
                preset=invocation.preset,
                overrides=f"mode={invocation.mode}" if mode else "",
                # The sizes were not recorded, and cells are comparable where their parameters are equal.
                parameters={"preset": invocation.preset} | mode,
                threads=0,
                framework=invocation.framework,
                full_name=frameworks.get(invocation.framework, invocation.framework),
                version=invocation.version,
                variant=variant,
                origin=ORIGIN,
                lines=lines,
                lines_changed=changed,
            )
            batch = rows.of_trial(Trial(cell, 0, _outcome(invocation.framework, measured)))
            batch["trials"][0] |= {"id": cell.id, "finished": invocation.timestamp}
            yield batch | {"runs": [run]}


def _runs(machine: str, invocations: list[Invocation]) -> Iterator[tuple[RunRow, Invocation]]:
    """Each invocation with its run: a framework's pass over the benchmarks, until one recurs or a version changes."""
    baselines = [one for one in invocations if one.framework == BASELINE]
    passes: dict[tuple[str, ...], tuple[RunRow, tuple[str, str], set[str]]] = {}
    for number, one in enumerate(invocations):
        place = one.framework, one.preset, one.mode
        versions = one.version, one.version if one.framework == BASELINE else _numpy_near(one, baselines)
        if place not in passes or passes[place][1] != versions or one.benchmark in passes[place][2]:
            software = {"frameworks": {one.framework: one.version}}
            run = RunRow(
                id=cache.digest(machine, tuple(one))[:12],
                started=one.timestamp + number / 1e6,  # in their order, also within one second
                label=rows.column(f"{ORIGIN}-{one.framework}"),
                git_commit=None,
                plan="{}",
                **rows.place(
                    {"machine": machine, "numpy": versions[1], "hardware": {}, "environment": software}
                ),
            )
            passes[place] = run, versions, set()
        passes[place][2].add(one.benchmark)
        yield passes[place][0], one


def _numpy_near(invocation: Invocation, baselines: list[Invocation]) -> str:
    """NPBench records NumPy's version only in NumPy's own rows, so the nearest in time stands for it."""
    after = bisect.bisect(baselines, invocation.timestamp, key=lambda one: one.timestamp)
    around = baselines[max(after - 1, 0) : after + 1]
    return min(around, key=lambda one: abs(one.timestamp - invocation.timestamp)).version if around else ""


def _outcome(framework: str, measured: list[sql.Selected]) -> Outcome:
    samples = [round(seconds * 1e9) for row in measured if (seconds := _seconds(row["time"]))]
    if not samples:
        return Outcome("error", "NPBench stored no time for it; measure it again")
    if any(row["validated"] != 1 for row in measured):
        return Outcome("unchecked", _UNVALIDATED, samples)
    return Outcome(
        "ok", "", samples, settings={"warning": _WARNINGS[framework]} if framework in _WARNINGS else {}
    )


def _seconds(value: Any) -> float:
    """0 for whatever else SQLite let into the column."""
    return float(value) if isinstance(value, int | float) and 0 < value < _LATEST_TIME else 0.0


@functools.cache
def _built_in_names() -> tuple[dict[str, str], dict[str, str]]:
    """Our benchmarks' names by their short names, and the frameworks' full names."""
    from npbench.suites import descriptors
    from npbench.suites.catalog import Catalog

    benchmarks, frameworks = (
        {name: descriptors.read(path, kind) for name, path in Catalog().built_in.descriptors(kind).items()}
        for kind in ("benchmark", "framework")
    )
    return (
        {info.get("short_name", name): name for name, info in benchmarks.items()},
        {name: info["full_name"] for name, info in frameworks.items()},
    )
