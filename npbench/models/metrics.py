"""What a finished test comes to: its samples, tail and metrics, and the reasons for an INVALID verdict."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from npbench.measure.timing import MAX_SAMPLES
from npbench.models.loadgen import MIN_QUERIES, SUMMARY, Test
from npbench.models.scenarios import Measurement
from npbench.results.stats import tails

_STREAMS = ("SingleStream", "MultiStream")


def samples_ns(test: Test) -> list[int]:
    """Times whose median compare and gate go by: a query's latency, or where throughput is the point, its inverse."""
    if test.settings.scenario == "Offline" or test.settings.find_peak_performance:
        return [round(1e9 / test.throughput)]
    if test.settings.scenario == "Server":  # Only LoadGen knows when each query fell due.
        return [round((test.latency_s(50) or 0) * 1e9)]
    durations = _calls(test)[1]
    return durations[:: -(-len(durations) // MAX_SAMPLES)]


def latency(test: Test) -> dict[str, Any]:
    """LoadGen's percentiles, and the collector's pauses. Offline has one query, so its percentiles are of batches."""
    events = test.system.collections
    pauses = list(zip(events[0::4], events[2::4], events[1::4], strict=False))
    tail = tails.summarise(*_calls(test), pauses)
    if test.settings.scenario == "Offline":
        return tail
    judged = round(100 * test.values["effective_target_latency_percentile"], 2)
    percentiles = {
        name: test.latency_s(float(name[1:]))
        for name, one_in in tails.PERCENTILES.items()
        if _queries(test) // one_in >= tails.SUPPORT or float(name[1:]) == judged
    }
    return tail | {"percentiles_s": percentiles | {"max": test.latency_s(100)}}


def metrics(measurement: Measurement) -> dict[str, Any]:
    test = measurement.test
    settings = test.settings
    found: dict[str, Any] = {
        "verdict": "VALID" if test.valid else "INVALID",
        "throughput": test.throughput if test.valid and not settings.accuracy else None,
        "samples": len(test.system.answers) if settings.accuracy else test.system.answered,
        "max_batchsize": settings.max_batchsize,
        "summary": test.logs[SUMMARY],
    }
    if settings.accuracy:
        return found | {"verdict": None if test.valid else "INVALID"}
    found["loaded_samples"] = len(test.system.chosen)
    found["attempts"] = [{"rate": rate, "valid": valid} for rate, valid in measurement.attempts]
    if settings.scenario == "Server":
        found |= {"qps": test.values["effective_target_qps"], "max_latency_s": settings.max_latency}
    return found | {"queries": _queries(test)}


def explanation(test: Test) -> str:
    """Why a test that nothing failed in is INVALID, and what to change."""
    causes = "; ".join(_causes(test)) or " ".join(str(test.values.get("result_invalid_reason", "")).split())
    return f"LoadGen's verdict is INVALID: {causes or 'see ' + SUMMARY}"


def _causes(test: Test) -> Iterator[str]:
    values, settings, queries = test.values, test.settings, _queries(test)
    rate, late = values["effective_target_qps"], values.get("result_overlatency_query_count", 0)
    if test.system.dropped:
        yield (
            f"{rate:,.6g} queries/s are more than the model can answer, so {test.system.dropped:,} were dropped "
            "from a growing backlog; lower --qps, or raise --max_batchsize"
        )
        return
    bound = f"{1000 * (settings.max_latency or 0):g} ms"
    if values.get("result_perf_constraints_met") is False:
        percentile = 100 * values["effective_target_latency_percentile"]
        yield (
            f"{late:,} of {queries:,} queries at {rate:,.6g} a second took over {bound}, "
            f"and only {100 - percentile:g}% may; lower --qps, or raise --max_latency"
        )
    elif values.get("early_stopping_met") is False:
        more = re.search(r"(\d+) more queries", values["early_stopping_result"])
        least = queries + int(more[1]) if more else MIN_QUERIES[settings.scenario]
        late_ones = f", with {late:,} over {bound}," if late else ""
        yield f"{queries:,} queries{late_ones} are too few to measure the tail, which needs {least:,}; {_more(test)}"
    if values.get("result_min_queries_met") is False:
        yield f"it ended before the {values['effective_min_query_count']:,} queries that it needs; {_more(test)}"
    if test.too_short:
        expected = settings.scenario == "Offline" and settings.qps
        advice = "raise --qps or target_qps, or leave it out" if expected else _more(test)
        yield f"it ended before the {settings.time:g} s that it must last; {advice}"


def _more(test: Test) -> str:
    limits = [
        key for key in ("max_duration", "max_query_count", "min_query_count") if test.settings.conf.get(key)
    ]
    return f"raise {' or '.join(limits)} in the configuration file" if limits else "raise --time"


def _queries(test: Test) -> int:
    scenario = test.settings.scenario
    if scenario == "Offline":
        return 1
    samples = test.system.answered + test.system.dropped
    return samples // (test.settings.samples_per_query or 1) if scenario == "MultiStream" else samples


def _calls(test: Test) -> tuple[Sequence[int], list[int]]:
    """The start and duration of each query of a stream, or else of each batch."""
    system = test.system
    batches = len(system.starts) // _queries(test) if test.settings.scenario in _STREAMS else 1
    starts, ends = system.starts[::batches], system.ends[batches - 1 :: batches]
    return starts, [end - start for start, end in zip(starts, ends, strict=True)]
