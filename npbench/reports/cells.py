"""One summary per cell: its status, its time, and its speedup over a baseline that it may be compared with."""

import json
import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

from npbench.records import BASELINE, TIMED
from npbench.stats.ratios import Ratio, ratio
from npbench.store.rows import Row, Rows

Summary = dict[str, Any]

COLUMNS = """
    run label time machine benchmark suite digest preset overrides parameters threads mode
    framework full_name version numpy variant origin source status reason warnings
    median_s speedup speedup_low speedup_high baseline_s trials samples outliers trial_medians_s
    load_s first_call_s cache payback_calls peak_memory latency lines lines_changed settings output
""".split()
# A cell is noisy if its trials' medians are this far apart, and too short if it takes less than this.
NOISY_SPREAD = 1.25
SHORTEST_S = 2e-6
CROWDED_CORES = 0.4
_CASE = ("machine", "suite", "benchmark", "preset", "overrides", "threads", "mode")
_WORK = ("digest", "parameters")
_COMPARABLE = ("machine", "suite", "benchmark", "digest", "parameters", "threads", "mode", "numpy")


def summarise(rows: Rows) -> list[Summary]:
    """Every cell that has a trial, oldest run first."""
    runs = {run["id"]: run for run in rows["runs"]}
    trials = defaultdict(list)
    for trial in sorted(rows["trials"], key=lambda trial: trial["round"]):
        trials[trial["cell"]].append(trial)
    stored = sorted(rows["cells"], key=lambda cell: runs[cell["run"]]["started"])
    cells = [_summary(runs[cell["run"]], cell, trials[cell["id"]]) for cell in stored if cell["id"] in trials]

    baselines: dict[tuple[Any, ...], dict[str, Summary]] = defaultdict(dict)
    for cell in filter(is_baseline, cells):
        baselines[key(cell, _COMPARABLE)][cell["run"]] = cell
    for cell in cells:
        candidates = baselines[key(cell, _COMPARABLE)]
        base = candidates.get(cell["run"])
        if base is None:
            base = next((old for old in reversed(candidates.values()) if old["status"] == "ok"), None)
        if base is not None and base["status"] == "ok":
            cell["baseline_s"] = base["median_s"]
            if cell["status"] == "ok":
                found = Ratio(1.0) if cell is base else time_ratio(base, cell)
                cell.update(speedup=found.estimate, speedup_low=found.low, speedup_high=found.high)
                cell["payback_calls"] = _payback(base, cell)
    return cells


def time_ratio(top: Summary, bottom: Summary) -> Ratio:
    medians = [dict(enumerate(cell["trial_medians_s"])) for cell in (top, bottom)]
    return ratio(medians[0], medians[1], paired=top["run"] == bottom["run"])


def latest(cells: list[Summary]) -> list[Summary]:
    """The newest word on each variant. A newer failure hides an older success, and a changed reference all cells."""
    work = {key(cell, _CASE): key(cell, _WORK) for cell in cells}
    newest: dict[tuple[Any, ...], dict[tuple[str, str], Summary]] = defaultdict(dict)
    for cell in cells:
        if key(cell, _WORK) == work[key(cell, _CASE)]:
            variants = newest[key(cell, (*_CASE, "framework"))]
            whole = (
                not cell["variant"] and not cell["origin"]
            )  # It speaks for all of the framework's variants.
            for name in [name for name, old in variants.items() if whole or not old["variant"]]:
                del variants[name]
            variants[cell["variant"], cell["origin"]] = cell
    return [cell for variants in newest.values() for cell in variants.values()]


def ordered(cells: Iterable[Summary]) -> list[Summary]:
    """By benchmark and case, then the baseline first."""
    cases: dict[tuple[Any, ...], int] = {}
    cells = list(cells)
    for cell in cells:
        cases.setdefault(key(cell, _CASE), len(cases))
    return sorted(
        cells,
        key=lambda cell: (
            *key(cell, ("machine", "benchmark")),
            cases[key(cell, _CASE)],
            cell["framework"] != BASELINE,
            *key(cell, ("framework", "origin", "variant")),
        ),
    )


def by_case(cells: Iterable[Summary]) -> list[list[Summary]]:
    groups = defaultdict(list)
    for cell in cells:
        groups[key(cell, _CASE)].append(cell)
    return list(groups.values())


def is_baseline(cell: Summary) -> bool:
    return cell["framework"] == BASELINE and cell["variant"] == "default"


def key(cell: Summary, columns: Iterable[str]) -> tuple[Any, ...]:
    return tuple(
        json.dumps(v, sort_keys=True) if isinstance(v := cell[name], dict) else v for name in columns
    )


def _summary(run: Row, cell: Row, trials: list[Row]) -> Summary:
    worst = max(trials, key=lambda trial: (trial["status"] not in TIMED, trial["status"] != "ok"))
    timed = trials if worst["status"] in TIMED else []
    medians = [trial["median_s"] for trial in timed]
    values = {
        **cell,
        **{name: run[name] for name in ("label", "machine", "numpy")},
        **{name: worst[name] for name in ("status", "reason", "output")},
        # The first trial's: later ones find its compiled code in the cache.
        **{name: trials[0][name] for name in ("load_s", "first_call_s", "cache")},
        "time": datetime.fromtimestamp(trials[-1]["finished"], UTC).isoformat(timespec="milliseconds"),
        "parameters": json.loads(cell["parameters"]),
        "settings": json.loads(trials[0]["settings"]),
        "median_s": statistics.geometric_mean(medians) if medians else None,
        "trial_medians_s": medians,
        "peak_memory": max((trial["peak_memory"] or 0 for trial in timed), default=0) or None,
        "latency": json.loads(timed[0]["latency"] or "null") if timed else None,
        "warnings": list(_warnings(timed)),
        "outliers": sum(trial["outliers"] for trial in timed),
        "trials": len(timed),
        "samples": sum(trial["samples"] for trial in timed),
    }
    return {name: values.get(name) for name in COLUMNS}


def _warnings(trials: list[Row]) -> Iterator[str]:
    if not trials:
        return
    medians = [trial["median_s"] for trial in trials]
    if warning := json.loads(trials[0]["settings"]).get("warning"):
        yield str(warning)
    if min(medians) < SHORTEST_S:
        yield "too short for the timer, which is a good part of what it reads; use a larger size"
    if max(medians) > NOISY_SPREAD * min(medians):
        yield f"noisy: trials differ by over {NOISY_SPREAD - 1:.0%}; go by the interval, or add --trials or --pin"
    if statistics.median_high(trial["crowding"] or 0 for trial in trials) > CROWDED_CORES:
        yield "the machine was busy with other programs; stop them and run again"


def _payback(base: Summary, cell: Summary) -> int | None:
    """After how many calls compiling has paid for itself. A warm cache hides what compiling costs."""
    saved = base["median_s"] - cell["median_s"]
    if saved <= 0 or cell["cache"] == "warm" or cell["load_s"] is None:
        return None
    return max(1, math.ceil((cell["load_s"] + cell["first_call_s"] - cell["median_s"]) / saved))
