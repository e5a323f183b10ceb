"""One summary per cell: its status, its time, and its speedup over a baseline that it may be compared with."""

import functools
import json
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from operator import itemgetter
from typing import Any

from npbench.records import BASELINE, TIMED
from npbench.stats.ratios import Ratio, ratio
from npbench.store.rows import Row, Rows, places

Summary = dict[str, Any]

COLUMNS = """
    run label time machine host benchmark suite digest preset overrides parameters threads mode
    framework full_name version numpy variant origin source status reason warnings
    median_s speedup speedup_low speedup_high baseline_s trials samples outliers trial_medians_s
    load_s first_call_s cache payback_calls peak_memory latency metrics lines lines_changed settings output
""".split()
# A cell is noisy if its trials' medians are this far apart, and too short if it takes less than this.
NOISY_SPREAD = 1.25
SHORTEST_S = 2e-6
CROWDED_CORES = 0.4
_BLANK: Summary = dict.fromkeys(COLUMNS)
_STORED = """
    run host benchmark suite digest preset overrides threads mode
    framework full_name version variant origin source lines lines_changed
""".split()
_stored = itemgetter(*_STORED)
_CASE = itemgetter("machine", "suite", "benchmark", "preset", "overrides", "threads", "mode")
_PORTS = itemgetter("machine", "suite", "benchmark", "framework")
_WORK = itemgetter("digest", "parameters")
# With the machine and NumPy's version, what a baseline must share with a cell.
_COMPARABLE = itemgetter("suite", "benchmark", "digest", "parameters", "threads", "mode")


def summarise(rows: Rows) -> list[Summary]:
    """Every cell that has a trial, oldest run first."""
    runs = places(rows)
    trials = defaultdict(list)
    for trial in sorted(rows["trials"], key=itemgetter("round")):
        trials[trial["cell"]].append(trial)
    loads = functools.cache(json.loads)  # Cells of many runs repeat the same parameters and settings.
    cells, comparable = [], defaultdict(list)
    for row in sorted(rows["cells"], key=lambda row: runs[row["run"], ""]["started"]):
        if row["id"] in trials:
            run = runs[row["run"], row["host"]]
            cells.append(_summary(run, row, trials[row["id"]], loads))
            comparable[run["machine"], run["numpy"], _COMPARABLE(row)].append(cells[-1])
    for alike in comparable.values():
        baselines = {(cell["run"], cell["host"]): cell for cell in alike if is_baseline(cell)}
        newest = next((base for base in reversed(baselines.values()) if base["status"] == "ok"), None)
        for cell in alike:
            base = baselines.get((cell["run"], cell["host"]), newest)
            if base is not None and base["status"] == "ok":
                cell.update(against(base, cell))
    return cells


def against(base: Summary, cell: Summary) -> dict[str, Any]:
    """The columns of `cell` that a valid baseline fills."""
    if cell["status"] != "ok" or not (base["median_s"] and cell["median_s"]):
        return {"baseline_s": base["median_s"]}
    found = Ratio(1.0) if cell is base else time_ratio(base, cell)
    return {
        "baseline_s": base["median_s"],
        "speedup": found.estimate,
        "speedup_low": found.low,
        "speedup_high": found.high,
        "payback_calls": _payback(base, cell),
    }


def time_ratio(top: Summary, bottom: Summary) -> Ratio:
    above, below = dict(enumerate(top["trial_medians_s"])), dict(enumerate(bottom["trial_medians_s"]))
    return ratio(above, below, paired=top["run"] == bottom["run"])


def latest(cells: list[Summary]) -> list[Summary]:
    """The newest word on each variant. A newer failure hides an older success, and a changed reference all cells."""
    cells = [cell for cell, gone in zip(cells, removed(cells), strict=True) if not gone]
    work = {_case(cell): _WORK(cell) for cell in cells}
    newest: dict[tuple[Any, ...], dict[tuple[str, str], Summary]] = defaultdict(dict)
    for cell in cells:
        if _WORK(cell) == work[case := _case(cell)]:
            variants = newest[case, cell["framework"]]
            whole = not cell["variant"] and not cell["origin"]  # It speaks for all of the framework's.
            for name in [name for name, old in variants.items() if whole or not old["variant"]]:
                del variants[name]
            variants[cell["variant"], cell["origin"]] = cell
    return [cell for variants in newest.values() for cell in variants.values()]


def removed(cells: list[Summary]) -> list[bool]:
    """For each of these cells, oldest first, whether its machine's last search for its port no longer found it."""
    found = {
        (_PORTS(cell), suite): (age, cell["offered"]["ports"])
        for age, cell in enumerate(cells)
        if cell["offered"]
        for suite in cell["offered"]["searched"]
    }

    def is_gone(age: int, cell: Summary) -> bool:
        searched, ports = found.get((_PORTS(cell), (cell["offered"] or cell)["suite"]), (age, ()))
        return searched > age and bool(cell["variant"]) and [cell["variant"], cell["origin"]] not in ports

    return [is_gone(age, cell) for age, cell in enumerate(cells)]


def ordered(cells: Iterable[Summary]) -> list[Summary]:
    """By benchmark, the small cases first, and in each the baseline first."""

    def size(case: list[Summary]) -> tuple[Any, ...]:
        numbers = [value for value in case[0]["parameters"].values() if type(value) in (int, float)]
        return case[0]["machine"], case[0]["benchmark"], numbers, case[0]["threads"]

    def port(cell: Summary) -> tuple[Any, ...]:
        return cell["framework"] != BASELINE, cell["framework"], cell["origin"], cell["variant"]

    return [cell for case in sorted(by_case(cells), key=size) for cell in sorted(case, key=port)]


def by_case(cells: Iterable[Summary]) -> list[list[Summary]]:
    groups = defaultdict(list)
    for cell in cells:
        groups[_case(cell)].append(cell)
    return list(groups.values())


def grouped(cells: Iterable[Summary], *columns: str) -> list[list[Summary]]:
    """Cells apart by these columns, in the order in which they come."""
    groups = defaultdict(list)
    for cell in cells:
        groups[key(cell, columns)].append(cell)
    return list(groups.values())


def is_model(cell: Summary) -> bool:
    return (
        cell["mode"] == "infer"
        or cell["mode"] == "traced"
        and cell["parameters"].get("scenario") == cell["preset"]
    )


def is_accuracy(cell: Summary) -> bool:
    """Whether it is a model's cell that scores the answers, and has no times."""
    return is_model(cell) and bool(cell["parameters"].get("accuracy"))


def is_rate(cell: Summary) -> bool:
    """Whether it is a model's cell whose time is one over its throughput, which no query waits for."""
    return is_model(cell) and (cell["preset"] == "Offline" or "find_peak_performance" in cell["parameters"])


def percentiles(cell: Summary) -> dict[str, float]:
    """A cell's latencies in seconds, by names such as `p99` and `max`."""
    return {name: time for name, time in (cell["latency"] or {}).get("percentiles_s", {}).items() if time}


def is_baseline(cell: Summary) -> bool:
    """Traced cells have none: a profiler's cost differs from one framework to the next."""
    return cell["framework"] == BASELINE and cell["variant"] == "default" and cell["mode"] != "traced"


def key(cell: Summary, columns: Iterable[str]) -> tuple[Any, ...]:
    """These columns' values in a form that can be hashed."""
    return tuple([repr(sorted(v.items())) if type(v := cell[name]) is dict else v for name in columns])


def _case(cell: Summary) -> tuple[Any, ...]:
    return _CASE(cell), "accuracy" in cell["parameters"] and is_accuracy(cell)


def _summary(run: Row, cell: Row, trials: list[Row], loads: Callable[[str], Any]) -> Summary:
    first = trials[0]
    worst = max(trials, key=lambda trial: (trial["status"] not in TIMED, trial["status"] != "ok"))
    timed = trials if worst["status"] in TIMED else []
    medians = [trial["median_s"] for trial in timed if trial["median_s"]]
    settings = loads(first["settings"])
    summary = _BLANK.copy()
    summary.update(zip(_STORED, _stored(cell), strict=True))
    summary.update(
        label=run["label"],
        machine=run["machine"],
        numpy=run["numpy"],
        status=worst["status"],
        reason=worst["reason"],
        output=worst["output"],
        # The first trial's: later ones find its compiled code in the cache.
        load_s=first["load_s"],
        first_call_s=first["first_call_s"],
        cache=first["cache"],
        time=datetime.fromtimestamp(trials[-1]["finished"], UTC).isoformat(timespec="milliseconds"),
        parameters=loads(cell["parameters"]),
        offered=loads(cell.get("offered") or "null"),
        settings=settings,
        median_s=math.exp(math.fsum(map(math.log, medians)) / len(medians)) if medians else None,
        trial_medians_s=medians,
        peak_memory=max([trial["peak_memory"] or 0 for trial in timed], default=0) or None,
        latency=loads(first["latency"] or "null") if timed else None,
        metrics=loads(worst.get("metrics") or "null"),
        warnings=list(_warnings(timed, medians, settings)),
        outliers=sum([trial["outliers"] for trial in timed]),
        trials=len(timed),
        samples=sum([trial["samples"] for trial in timed]),
    )
    return summary


def _warnings(trials: list[Row], medians: list[float], settings: dict[str, Any]) -> Iterator[str]:
    if trials and settings.get("warning"):
        yield str(settings["warning"])
    if not medians:
        return
    # A model's time may be one sample's share of a batch.
    if min(medians) < SHORTEST_S and not trials[0].get("metrics"):
        yield "too short for the timer, which is a good part of what it reads; use a larger size"
    if max(medians) > NOISY_SPREAD * min(medians):
        yield f"noisy: trials differ by over {NOISY_SPREAD - 1:.0%}; go by the interval, or add --trials or --pin"
    if 2 * sum([(trial["crowding"] or 0) > CROWDED_CORES for trial in trials]) >= len(trials):
        yield "the machine was busy with other programs; stop them and run again"


def _payback(base: Summary, cell: Summary) -> int | None:
    """After how many calls compiling has paid for itself. A warm cache hides what compiling costs."""
    saved = base["median_s"] - cell["median_s"]
    if saved <= 0 or cell["cache"] == "warm" or cell["load_s"] is None:
        return None
    return max(1, math.ceil((cell["load_s"] + cell["first_call_s"] - cell["median_s"]) / saved))
