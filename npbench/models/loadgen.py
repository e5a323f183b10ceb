"""One run of LoadGen, and what its logs say."""

import gc
import json
import math
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mlperf_loadgen as lg

from npbench.models import loadgen_keys, sampling
from npbench.models.hooks import Failure
from npbench.models.pipeline import Pipeline
from npbench.models.settings import Settings
from npbench.models.system_under_test import Monitor, Patience, System

SUMMARY, DETAIL, ACCURACY = "mlperf_log_summary.txt", "mlperf_log_detail.txt", "mlperf_log_accuracy.json"
# The fewest queries that LoadGen's early stopping can call VALID.
MIN_QUERIES = {"SingleStream": 64, "MultiStream": 662, "Server": 459}
# LoadGen generates all samples of a test in advance, and holds them in memory.
MAX_SAMPLES = 20_000_000

_PERCENTILES = {
    "SingleStream": "single_stream_target_latency_percentile",
    "MultiStream": "multi_stream_target_latency_percentile",
    "Server": "server_target_latency_percentile",
}
_LOG_PREFIX = ":::MLLOG "


@dataclass(frozen=True)
class Test:
    """A finished run of LoadGen."""

    settings: Settings  # with every value that its scenario needs
    system: System
    logs: dict[str, str]  # by file name
    values: dict[str, Any]  # of the detail log

    @property
    def valid(self) -> bool:
        """LoadGen knows nothing of failures, and gives no verdict on an accuracy test."""
        if self.system.error is not None or self.system.dropped:
            return False
        return self.settings.accuracy or self.values.get("result_validity") == "VALID"

    @property
    def too_short(self) -> bool:
        return self.values.get("result_min_duration_met") is False

    @property
    def throughput(self) -> float:
        """Samples per second."""
        for key in ("result_samples_per_second", "result_completed_samples_per_sec"):
            if key in self.values:
                return self.values[key]
        return self.system.answered * 1e9 / (self.system.ends[-1] - self.system.starts[0])

    def latency_s(self, percentile: float) -> float | None:
        """Of whole queries. The 100th percentile is the maximum."""
        multi = self.settings.scenario == "MultiStream"
        key = f"result_{percentile:.2f}_percentile_{'per_query_' * multi}latency_ns"
        found = self.values.get(f"result_max_{'query_' * multi}latency_ns" if percentile == 100 else key)
        return None if found is None else found / 1e9


def run_test(pipeline: Pipeline, monitor: Monitor, settings: Settings, rate: float) -> Test:
    """`rate` is the samples per second that a Server gets, or that the other scenarios are expected to reach."""
    asked = _test_settings(settings, rate)
    total = pipeline.samples.count
    loaded = min(total, int(settings.conf[loadgen_keys.LOADED]))
    if asked.performance_issue_same and asked.performance_issue_same_index >= loaded:
        raise Failure(f"performance_issue_same_index must be under {loaded:,}, the number of loaded samples")
    chosen = range(total) if settings.accuracy else sampling.timed_samples(total, settings)
    logged = sampling.LoggedAnswers(settings, _expected_samples(settings, rate, asked.min_query_count))
    system = System(pipeline, monitor, chosen, settings.accuracy, logged, _patience(settings, rate))
    with tempfile.TemporaryDirectory(dir=monitor.scratch) as folder:
        logging = lg.LogSettings()
        logging.enable_trace = False
        logging.log_output.outdir = folder
        under_test = lg.ConstructFastSUT(system.issue, system.flush)
        library = lg.ConstructQSL(total, loaded, system.load, system.unload)
        monitor.waiting()
        gc.collect()
        gc.callbacks.append(system.note_collection)
        # An audit.config in the user's folder would silently change the test: name one that does not exist.
        lg.StartTestWithLogSettings(under_test, library, asked, logging, str(Path(folder, "audit.config")))
        gc.callbacks.remove(system.note_collection)
        lg.DestroyQSL(library)
        lg.DestroyFastSUT(under_test)
        logs = {
            name: Path(folder, name).read_text("utf-8", "replace") for name in (SUMMARY, DETAIL, ACCURACY)
        }
    # LoadGen does not notice that a write has failed.
    if not (logs[SUMMARY] and logs[DETAIL].endswith("\n") and logs[ACCURACY].rstrip().endswith("]")):
        raise Failure("LoadGen's logs are cut short, as on a full disk; free some space, or set TMPDIR")
    if logged.entries:
        logs[ACCURACY] = system.accuracy_log()
    if system.error is not None or system.dropped:
        note = f"INVALID, whatever LoadGen says below: npbench left {system.dropped:,} samples unanswered"
        logs[SUMMARY] = f"{note} ({system.error or 'overload'})\n\n{logs[SUMMARY]}"
    return Test(settings, system, logs, _values(logs[DETAIL]))


def _expected_samples(settings: Settings, rate: float, min_queries: int) -> float:
    assert settings.time and settings.samples_per_query
    least = min_queries * (settings.samples_per_query if settings.scenario == "MultiStream" else 1)
    limit = f"more than the {MAX_SAMPLES:,} samples that LoadGen may generate in advance"
    if not settings.accuracy and rate * settings.time > MAX_SAMPLES:
        raise Failure(f"{settings.time:g} s at {rate:,.0f} samples/s are {limit}; lower --time")
    if not settings.accuracy and least > MAX_SAMPLES:
        raise Failure(f"{min_queries:,} queries hold {limit}; lower min_query_count or --samples_per_query")
    return max(rate * settings.time, least, 1)


def _patience(settings: Settings, rate: float) -> Patience:
    assert settings.time and settings.max_latency
    if settings.scenario != "Server" or settings.accuracy:
        return Patience()
    seconds = max(2.0, 10 * settings.max_latency, settings.time / 4)
    return Patience(seconds, 0 if settings.conf.get("coalesce_queries", 1) else rate)


def _test_settings(settings: Settings, rate: float) -> Any:
    assert settings.time and settings.max_latency and settings.samples_per_query and settings.max_batchsize
    asked = lg.TestSettings()
    asked.min_query_count = MIN_QUERIES.get(settings.scenario, settings.max_batchsize)
    asked.server_coalesce_queries = True
    for key in settings.conf.keys() & loadgen_keys.ATTRIBUTES.keys():
        setattr(asked, loadgen_keys.ATTRIBUTES[key], int(settings.conf[key]))
    if loadgen_keys.PERCENTILE in settings.conf and settings.scenario in _PERCENTILES:
        setattr(asked, _PERCENTILES[settings.scenario], settings.conf[loadgen_keys.PERCENTILE] / 100)
    asked.scenario = getattr(lg.TestScenario, settings.scenario)
    asked.mode = lg.TestMode.AccuracyOnly if settings.accuracy else lg.TestMode.PerformanceOnly
    asked.min_duration_ms = math.ceil(settings.time * 1000)
    asked.single_stream_expected_latency_ns = math.ceil(1e9 / rate)
    asked.multi_stream_expected_latency_ns = math.ceil(1e9 * settings.samples_per_query / rate)
    asked.multi_stream_samples_per_query = settings.samples_per_query
    asked.server_target_qps = asked.offline_expected_qps = rate
    asked.server_target_latency_ns = math.ceil(settings.max_latency * 1e9)
    return asked


def _values(detail: str) -> dict[str, Any]:
    lines = (line.removeprefix(_LOG_PREFIX) for line in detail.splitlines() if line.startswith(_LOG_PREFIX))
    entries = (json.loads(line, strict=False) for line in lines)
    return {entry["key"]: entry["value"] for entry in entries}
