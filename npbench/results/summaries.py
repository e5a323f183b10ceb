"""One summary per cell: its status, its time, and its speedup over a baseline that it may be compared with."""

import functools
import json
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from operator import itemgetter
from statistics import geometric_mean
from typing import Any, Literal, TypedDict

from npbench import keys
from npbench.records import BASELINE, ENERGY, NO_ENERGY, PAIRED, ROOFLINE, TIMED, Status
from npbench.results import roofline, words
from npbench.results.stats.ratios import Ratio, ratio
from npbench.results.store.rows import CellRow, Rows, RunRow, TrialRow, places


class Summary(TypedDict):
    """A cell with all of its trials. docs/columns.md says what each column means."""

    run: str
    label: str | None
    time: str
    machine: str
    cpu: str
    host: str
    benchmark: str
    suite: str
    digest: str
    preset: str
    overrides: str
    parameters: dict[str, Any]
    dtype: str
    threads: int
    mode: str
    framework: str
    full_name: str
    version: str
    numpy: str
    variant: str
    origin: str
    source: str
    status: Status | Literal["missing"]  # A replay stands in for what it could not measure.
    reason: str
    warnings: list[str]
    median_s: float | None
    speedup: float | None
    speedup_low: float | None
    speedup_high: float | None
    baseline_s: float | None
    flops: int | None
    bytes: int | None
    of_limit: float | None
    roofline: dict[str, Any] | None
    relative_error: float | None
    numpy_relative_error: float | None
    trials: int
    samples: int
    outliers: int
    trial_medians_s: list[float]
    load_s: float | None
    first_call_s: float | None
    cache: str | None
    cold_load_s: float | None
    cold_first_call_s: float | None
    payback_calls: int | None
    peak_memory: int | None
    energy_j: float | None
    latency: dict[str, Any] | None
    metrics: dict[str, Any] | None
    lines: int | None
    lines_changed: int | None
    settings: dict[str, Any]
    output: str
    offered: dict[str, Any] | None  # as in `Cell`; users do not see it


COLUMNS = tuple(name for name in Summary.__annotations__ if name != "offered")
# A cell is noisy if its trials' medians are this far apart, and too short if it takes less than this.
NOISY_SPREAD = 1.25
SHORTEST_S = 2e-6
CROWDED_CORES = 0.4
COARSE_ERROR = 0.01  # of NumPy in float32, from which it is worth a warning
# NumPy's first call is worth a word if it takes so many times as long as the others, and at least this long.
SLOW_START, SLOW_START_S = 100, 0.02
# A run finds all of these at once, whichever sizes and variants it measures.
_PORTS = (keys.Key("machine", "framework") + keys.BENCHMARK).of
# As they are stored, which is quicker to compare.
_WORK, _SAME_WORK = itemgetter(*keys.WORK), itemgetter(*keys.SAME_WORK)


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
            comparable[run["machine"], run["numpy"], _SAME_WORK(row)].append(cells[-1])
    _recall_compiling(cells)
    for alike in comparable.values():
        baselines = {(cell["run"], cell["host"]): cell for cell in alike if is_baseline(cell)}
        newest = next((base for base in reversed(baselines.values()) if base["status"] == "ok"), None)
        for cell in alike:
            base = baselines.get((cell["run"], cell["host"]), newest)
            if base is not None and base["status"] == "ok":
                divide(cell, base)
    return cells


def divide(cell: Summary, base: Summary | None) -> None:
    """Fill the columns of `cell` that depend on its baseline, which is valid; or empty them, without one."""
    cell["baseline_s"] = base["median_s"] if base else None
    cell["speedup"] = cell["speedup_low"] = cell["speedup_high"] = cell["payback_calls"] = None
    if base and cell["status"] == "ok" and base["median_s"] and cell["median_s"]:
        found = Ratio(1.0) if cell is base else time_ratio(base, cell)
        cell["speedup"], cell["speedup_low"], cell["speedup_high"] = found.estimate, found.low, found.high
        cell["payback_calls"] = _payback(base, cell)


def seconds(cell: Summary) -> float:
    """The time of a cell that is known to have one."""
    assert cell["median_s"] is not None
    return cell["median_s"]


def speedup(cell: Summary) -> float:
    """That of a cell that is known to have one."""
    assert cell["speedup"] is not None
    return cell["speedup"]


def first_result_s(cell: Summary) -> float:
    """Loading, compiling and the first call."""
    return (cell["load_s"] or 0) + (cell["first_call_s"] or 0)


def cold_start_s(cell: Summary) -> float | None:
    """The same without a cache, if some run has measured that."""
    return None if cell["cold_load_s"] is None else cell["cold_load_s"] + (cell["cold_first_call_s"] or 0)


def scores(cell: Summary) -> dict[str, float]:
    """A model's accuracy in percent, by each measure; none unless the cell scored its answers."""
    return (cell["metrics"] or {}).get("accuracy") or {}


def headline(cell: Summary) -> str:
    """The measure among its scores that its dataset puts first."""
    return (cell["metrics"] or {}).get("headline") or next(iter(scores(cell)))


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


def removed(cells: Sequence[keys.Columns]) -> list[bool]:
    """For each of these cells, oldest first, whether its machine's last search for its port no longer found it."""
    found = {
        (_PORTS(cell), suite): (age, cell["offered"]["ports"])
        for age, cell in enumerate(cells)
        if cell["offered"]
        for suite in cell["offered"]["searched"]
    }

    def is_gone(age: int, cell: keys.Columns) -> bool:
        searched, ports = found.get((_PORTS(cell), (cell["offered"] or cell)["suite"]), (age, ()))
        return searched > age and bool(cell["variant"]) and [cell["variant"], cell["origin"]] not in ports

    return [is_gone(age, cell) for age, cell in enumerate(cells)]


def ordered(cells: Iterable[Summary]) -> list[Summary]:
    """By benchmark, the small cases first, and in each the baseline first."""

    def size(case: list[Summary]) -> tuple[Any, ...]:
        numbers = [value for value in case[0]["parameters"].values() if type(value) in (int, float)]
        return case[0]["machine"], case[0]["benchmark"], numbers, case[0]["threads"], words.dtype(case[0])

    def port(cell: Summary) -> tuple[Any, ...]:
        return cell["framework"] != BASELINE, cell["framework"], cell["origin"], cell["variant"]

    return [cell for case in sorted(by_case(cells), key=size) for cell in sorted(case, key=port)]


def by_case(cells: Iterable[Summary]) -> list[list[Summary]]:
    groups = defaultdict(list)
    for cell in cells:
        groups[_case(cell)].append(cell)
    return list(groups.values())


def is_model(cell: keys.Columns) -> bool:
    return (
        cell["mode"] == "infer"
        or cell["mode"] == "traced"
        and cell["parameters"].get("scenario") == cell["preset"]
    )


def is_accuracy(cell: keys.Columns) -> bool:
    """Whether it is a model's cell that scores the answers, and has no times."""
    return is_model(cell) and bool(cell["parameters"].get("accuracy"))


def is_rate(cell: Summary) -> bool:
    """Whether it is a model's cell whose time is one over its throughput, which no query waits for."""
    return is_model(cell) and (cell["preset"] == "Offline" or "find_peak_performance" in cell["parameters"])


def percentiles(cell: Summary) -> dict[str, float]:
    """A cell's latencies in seconds, by names such as `p99` and `max`."""
    return {name: time for name, time in (cell["latency"] or {}).get("percentiles_s", {}).items() if time}


def is_baseline(cell: keys.Columns) -> bool:
    """Traced cells have none: a profiler's cost differs from one framework to the next."""
    return cell["framework"] == BASELINE and cell["variant"] == "default" and cell["mode"] != "traced"


def _case(cell: Summary) -> tuple[Any, ...]:
    return keys.RIVALS.of(cell), "accuracy" in cell["parameters"] and is_accuracy(cell)


def _recall_compiling(cells: list[Summary]) -> None:
    """A cell whose code came from the cache gets the times of the last one that compiled the same code."""
    warm = [cell for cell in cells if cell["cache"] == "warm"]
    cold = (cell for cell in cells if warm and cell["cache"] == "cold" and cell["first_call_s"] is not None)
    compiled = {keys.BUILD.of(cell): cell for cell in cold}
    for cell in warm:
        built = compiled.get(keys.BUILD.of(cell))
        cell["cold_load_s"] = built["load_s"] if built else None
        cell["cold_first_call_s"] = built["first_call_s"] if built else None


def _summary(run: RunRow, cell: CellRow, trials: list[TrialRow], loads: Callable[[str], Any]) -> Summary:
    first = trials[0]
    worst = max(trials, key=lambda trial: (trial["status"] not in TIMED, trial["status"] != "ok"))
    timed = trials if worst["status"] in TIMED else []
    medians = [trial["median_s"] for trial in timed if trial["median_s"]]
    metrics = [loads(trial["metrics"] or "null") for trial in timed or [worst]]
    median = math.exp(math.fsum(map(math.log, medians)) / len(medians)) if medians else None
    limit = roofline.judged((metrics[-1] or {}).get(ROOFLINE), median, cell["variant"])
    metrics = [one and {name: one[name] for name in one if name != ROOFLINE} or None for one in metrics]
    joules = [one[ENERGY] for one in metrics if one and one.get(ENERGY)]
    settings = loads((worst if worst["status"] == "invalid" else first)["settings"])
    if len(timed) > 1 and PAIRED in (last := loads(timed[-1]["settings"])):
        settings = settings | {PAIRED: last[PAIRED]}
    return {
        "run": cell["run"],
        "label": run["label"],
        "time": datetime.fromtimestamp(trials[-1]["finished"], UTC).isoformat(timespec="milliseconds"),
        "machine": run["machine"],
        "cpu": loads(run["hardware"] or "{}").get("cpu") or "",
        "host": cell["host"],
        "benchmark": cell["benchmark"],
        "suite": cell["suite"],
        "digest": cell["digest"],
        "preset": cell["preset"],
        "overrides": cell["overrides"],
        "parameters": loads(cell["parameters"]),
        "dtype": cell["dtype"],
        "threads": cell["threads"],
        "mode": cell["mode"],
        "framework": cell["framework"],
        "full_name": cell["full_name"],
        "version": cell["version"],
        "numpy": run["numpy"],
        "variant": cell["variant"],
        "origin": cell["origin"],
        "source": cell["source"],
        "status": worst["status"],
        "reason": worst["reason"],
        "warnings": list(_warnings(timed, medians, settings, metrics[0] or {}, is_baseline(cell)))
        + [roofline.PAST_THE_LIMIT] * roofline.is_past(limit),
        "median_s": median,
        "speedup": None,
        "speedup_low": None,
        "speedup_high": None,
        "baseline_s": None,
        "flops": limit["flops"],
        "bytes": limit["bytes"],
        "of_limit": limit["of_limit"],
        "roofline": limit["roofline"],
        "relative_error": worst["relative_error"],
        "numpy_relative_error": worst["numpy_relative_error"],
        "trials": len(timed),
        "samples": sum([trial["samples"] for trial in timed]),
        "outliers": sum([trial["outliers"] for trial in timed]),
        "trial_medians_s": medians,
        # The first trial's: later ones find its compiled code in the cache.
        "load_s": first["load_s"],
        "first_call_s": first["first_call_s"],
        "cache": first["cache"],
        "cold_load_s": first["load_s"],
        "cold_first_call_s": first["first_call_s"],
        "payback_calls": None,
        "peak_memory": max([trial["peak_memory"] or 0 for trial in timed], default=0) or None,
        "energy_j": geometric_mean(joules) if joules else None,
        "latency": _latency([loads(trial["latency"] or "null") for trial in timed]),
        "metrics": _metrics(metrics),
        "lines": cell["lines"],
        "lines_changed": cell["lines_changed"],
        "settings": settings,
        "output": worst["output"],
        "offered": loads(cell["offered"] or "null"),
    }


def _latency(tails: list[dict[str, Any] | None]) -> dict[str, Any] | None:
    """The first trial's, with each percentile averaged over all trials as their medians are."""
    if len(tails) < 2 or tails[0] is None:
        return tails[0] if tails else None
    each = [(tail or {}).get("percentiles_s", {}) for tail in tails]
    found = {name: [one[name] for one in each if one.get(name)] for name in each[0]}
    combined = {
        name: (max if name == "max" else geometric_mean)(times) for name, times in found.items() if times
    }
    return tails[0] | {"percentiles_s": combined}


def _metrics(each: list[dict[str, Any] | None]) -> dict[str, Any] | None:
    """The first trial's, with its rates averaged over all trials."""
    if len(each) < 2 or each[0] is None:
        return each[0]
    rates = {name: [one[name] for one in each if one and one.get(name)] for name in ("throughput", "qps")}
    return each[0] | {name: geometric_mean(values) for name, values in rates.items() if values}


def _warnings(
    trials: list[TrialRow],
    medians: list[float],
    settings: dict[str, Any],
    metrics: dict[str, Any],
    is_numpy: bool,
) -> Iterator[str]:
    yield from settings.get("remarks", ()) if trials else ()
    if trials and settings.get("warning"):
        yield str(settings["warning"])
    if trials and (error := trials[0]["numpy_relative_error"] or 0) > COARSE_ERROR:
        yield f"float32 may not be enough: NumPy's own answer has a relative error of {words.error(error)}"
    if NO_ENERGY in metrics:
        yield f"no energy reading: {metrics[NO_ENERGY]}"
    if not medians:
        return
    # A framework's first call may compile, which has a column of its own.
    if is_numpy and (first := trials[0]["first_call_s"] or 0) > max(SLOW_START * medians[0], SLOW_START_S):
        yield (
            f"the first call took {first / medians[0]:,.0f} times as long as the samples, "
            "which leave out whatever it kept or loaded"
        )
    # A model's time may be one sample's share of a batch, and an imported one the mean of a loop.
    if min(medians) < SHORTEST_S and not metrics.keys() & {"throughput", "iterations"}:
        yield "too short for the timer, whose own cost is a large part of the reading; use a larger size"
    if max(medians) > NOISY_SPREAD * min(medians):
        yield f"noisy: trials differ by over {NOISY_SPREAD - 1:.0%}; go by the interval, or add --trials or --pin"
    if 2 * sum([(trial["crowding"] or 0) > CROWDED_CORES for trial in trials]) >= len(trials):
        yield "the machine was busy with other programs; stop them and run again"


def _payback(base: Summary, cell: Summary) -> int | None:
    """After how many calls compiling has paid for itself."""
    saved = seconds(base) - seconds(cell)
    if saved <= 0 or (start := cold_start_s(cell)) is None:
        return None
    return max(1, math.ceil((start - seconds(cell)) / saved))
