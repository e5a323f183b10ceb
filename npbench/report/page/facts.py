"""A cell's figures in words, each under a name that says what it measures."""

from collections.abc import Iterator

from npbench.records import END_TO_END, FAILED
from npbench.results import roofline, words
from npbench.results.summaries import Summary, is_accuracy, is_baseline, is_model, is_rate, percentiles

Fact = tuple[str, str | None]


def of(cell: Summary, host: bool) -> list[Fact]:
    return [(name, text) for name, text in (*_times(cell), *_costs(cell), *_origin(cell, host)) if text]


def measures(cell: Summary) -> str:
    """How a model's figures differ from each other."""
    if not is_model(cell) or is_accuracy(cell) or not cell["median_s"]:
        return ""
    if is_rate(cell):
        return "The time per sample is one over the throughput, and no query's latency."
    if not has_timed_calls(cell):
        return (
            "The latencies are LoadGen's, from when a query fell due to its answer, so they include its wait."
        )
    return (
        "The time in the backend is the median by npbench's clock, from taking a query to having its answer. The "
        "latencies are by LoadGen's clock, and also include handing both over. Of a long test, an evenly spaced "
        "part of the backend's timings is kept."
    )


def has_timed_calls(cell: Summary) -> bool:
    """Whether its samples are calls. Most of a model's tests give one figure for each trial."""
    return not (is_accuracy(cell) or is_rate(cell) or is_model(cell) and cell["preset"] == "Server")


def tone(status: str) -> str:
    return "good" if status == "ok" else "bad" if status in FAILED else ""


def place(cell: Summary) -> str:
    preset = f"{'Scenario' if is_model(cell) else 'Preset'} {words.preset(cell)}"
    threads = words.count(cell["threads"], "thread") if cell["threads"] else ""
    return " · ".join(
        filter(None, (preset, threads, words.machine(cell), "end to end" * (cell["mode"] == END_TO_END)))
    )


def throughput(cell: Summary) -> float | None:
    return None if is_accuracy(cell) else (cell["metrics"] or {}).get("throughput")


def rate(value: float | None) -> str:
    return "" if value is None else f"{value:,.1f}/s"


def accuracy(cell: Summary) -> str:
    scores = (cell["metrics"] or {}).get("accuracy") or {}
    return ", ".join(f"{name} {percent:.2f}%" for name, percent in scores.items())


def moment(time: str) -> str:
    return f"{time[:10]} {time[11:16]} UTC"


def _times(cell: Summary) -> Iterator[Fact]:
    metrics = cell["metrics"] or {}
    if not is_accuracy(cell):
        own = "Time in the backend" if has_timed_calls(cell) else "Median latency"
        yield (
            "Time per sample" if is_rate(cell) else own if is_model(cell) else "Time",
            words.seconds(cell["median_s"]),
        )
        yield "NumPy's time", words.seconds(cell["baseline_s"]) * (not is_baseline(cell))
        yield "Speedup", words.times(cell["speedup"]) * (not is_baseline(cell))
        yield "95% interval", words.interval(cell["speedup_low"], cell["speedup_high"])
        of_what = " of a batch" if cell["preset"] == "Offline" else " latency"
        for name, value in sorted(percentiles(cell).items(), key=lambda item: item[1]):
            yield name + of_what * is_model(cell), words.seconds(value)
    yield "Throughput", rate(throughput(cell))
    yield "LoadGen's verdict", metrics.get("verdict")
    yield "Accuracy", accuracy(cell)
    if queries := metrics.get("queries"):
        yield "Queries" + " of the first trial" * (cell["trials"] > 1), f"{queries:,}"
    if cell["samples"] and has_timed_calls(cell):
        kept = f"{cell['samples']:,} in {words.count(cell['trials'], 'trial')}"
        yield "Timings kept" if is_model(cell) else "Samples", kept
    elif cell["trials"]:
        yield "Trials", str(cell["trials"])


def _costs(cell: Summary) -> Iterator[Fact]:
    warm = cell["cache"] == "warm"
    yield "Load and compile", words.seconds(cell["cold_load_s"]) or "unknown; --cold measures it" * warm
    yield "First call", words.seconds(cell["cold_first_call_s"])
    yield "Load from the cache", words.seconds(cell["load_s"]) * warm
    yield "First call from the cache", words.seconds(cell["first_call_s"]) * warm
    yield "Pays back after", words.count(cell["payback_calls"], "call") if cell["payback_calls"] else ""
    yield "Peak memory", words.size(cell["peak_memory"])
    yield "Error against float64", words.error(cell["relative_error"])
    yield "NumPy's error", words.error(cell["numpy_relative_error"])
    yield "Roofline", ": ".join(filter(None, (roofline.verdict(cell), roofline.reason(cell))))
    if cell["flops"] is not None:
        yield "Least work", f"{words.count(cell['flops'], 'operation')} on {words.size(cell['bytes'])}"
    yield "Energy per call", words.joules(cell["energy_j"])


def _origin(cell: Summary, host: bool) -> Iterator[Fact]:
    yield "Lines changed", f"{cell['lines_changed']:,}" if cell["lines_changed"] else ""
    yield "Version", cell["version"]
    yield "Run", f"{cell['label']} ({cell['run']})" if cell["label"] else cell["run"]
    yield "Host", cell["host"] * host
    yield "Measured", moment(cell["time"])
