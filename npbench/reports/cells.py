"""One summary per cell: its status, its time, and its speedup over a baseline that it may be compared with."""

import json
import statistics
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from npbench.records import BASELINE, TIMED
from npbench.stats.ratios import Ratio, ratio
from npbench.store.rows import Row, Rows

Summary = dict[str, Any]

COLUMNS = (
    *("run", "label", "time", "machine", "benchmark", "suite", "digest", "preset", "overrides", "parameters"),
    *(
        "threads",
        "mode",
        "framework",
        "full_name",
        "version",
        "numpy",
        "variant",
        "origin",
        "status",
        "reason",
    ),
    *(
        "median_s",
        "speedup",
        "speedup_low",
        "speedup_high",
        "baseline_s",
        "trials",
        "samples",
        "trial_medians_s",
    ),
    *("load_s", "first_call_s", "cache", "lines", "lines_changed", "settings", "output"),
)
_CASE = ("machine", "suite", "benchmark", "preset", "overrides", "threads", "mode")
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
    return cells


def time_ratio(top: Summary, bottom: Summary) -> Ratio:
    medians = [dict(enumerate(cell["trial_medians_s"])) for cell in (top, bottom)]
    return ratio(medians[0], medians[1], paired=top["run"] == bottom["run"])


def latest(cells: list[Summary]) -> list[Summary]:
    """The newest word on each variant: a newer failure hides an older success."""
    newest: dict[tuple[Any, ...], dict[tuple[str, str], Summary]] = defaultdict(dict)
    for cell in cells:
        variants = newest[key(cell, (*_CASE, "framework"))]
        whole = not cell["variant"] and not cell["origin"]  # It speaks for all of the framework's variants.
        for name, old in list(variants.items()):
            outdated = key(old, ("digest", "parameters")) != key(cell, ("digest", "parameters"))
            if old["run"] != cell["run"] and (whole or outdated or not old["variant"]):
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
        "trials": len(timed),
        "samples": sum(trial["samples"] for trial in timed),
    }
    return {name: values.get(name) for name in COLUMNS}
