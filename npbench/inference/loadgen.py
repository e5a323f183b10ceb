"""One run of LoadGen, and what its logs say."""

import gc
import json
import math
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mlperf_loadgen as lg

from npbench.inference.hooks import Failure
from npbench.inference.pipeline import Pipeline
from npbench.inference.settings import Settings
from npbench.inference.system import Monitor, System

SUMMARY, DETAIL, ACCURACY = "mlperf_log_summary.txt", "mlperf_log_detail.txt", "mlperf_log_accuracy.json"
# The fewest queries that LoadGen's early stopping can call VALID.
MIN_QUERIES = {"SingleStream": 64, "MultiStream": 662, "Server": 459}
# LoadGen generates all samples of a test in advance, and holds them in memory.
MAX_SAMPLES = 20_000_000

_LOADED_SAMPLES = 256
_PLAIN_CONF = 2  # For other kinds of file, LoadGen first applies its own mlperf.conf, with ten-minute runs.
_SEEDS = {"qsl_rng_seed", "sample_index_rng_seed", "schedule_rng_seed"}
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
    assert settings.time is not None and settings.max_latency is not None
    if not settings.accuracy and rate * settings.time > MAX_SAMPLES:
        raise Failure(
            f"{settings.time:g} s at {rate:,.0f} samples/s are more than the {MAX_SAMPLES:,} samples that LoadGen "
            "may generate in advance; lower --time"
        )
    overloads = settings.scenario == "Server" and not settings.accuracy
    patience_s = max(2.0, 10 * settings.max_latency, settings.time / 4) if overloads else math.inf
    keep = settings.accuracy or any(
        key.startswith("accuracy_log") and settings.conf[key] for key in settings.conf
    )
    system = System(pipeline, monitor, keep, patience_s)
    total = pipeline.samples.count
    loaded = min(total, int(settings.conf.get("performance_sample_count_override") or _LOADED_SAMPLES))
    with tempfile.TemporaryDirectory(dir=monitor.scratch) as folder:
        logging = lg.LogSettings()
        logging.enable_trace = False
        logging.log_output.outdir = folder
        asked = _test_settings(settings, rate, Path(folder, "user.conf"))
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
    if system.error is not None or system.dropped:
        note = f"INVALID, whatever LoadGen says below: npbench left {system.dropped:,} samples unanswered"
        logs[SUMMARY] = f"{note} ({system.error or 'overload'})\n\n{logs[SUMMARY]}"
    return Test(settings, system, logs, _values(logs[DETAIL]))


def _test_settings(settings: Settings, rate: float, conf: Path) -> Any:
    assert settings.time and settings.max_latency and settings.samples_per_query and settings.max_batchsize
    asked = lg.TestSettings()
    asked.min_query_count = MIN_QUERIES.get(settings.scenario, settings.max_batchsize)
    conf.write_text("".join(f"*.*.{key} = {value}\n" for key, value in settings.conf.items()), "utf-8")
    asked.FromConfig(str(conf), "*", settings.scenario, _PLAIN_CONF)
    for seed in settings.conf.keys() & _SEEDS:  # LoadGen reads these only from its own file.
        setattr(asked, seed, int(settings.conf[seed]))
    asked.performance_sample_count_override = 0  # The sample library has it, within the dataset's size.
    asked.scenario = getattr(lg.TestScenario, settings.scenario)
    asked.mode = lg.TestMode.AccuracyOnly if settings.accuracy else lg.TestMode.PerformanceOnly
    asked.min_duration_ms = math.ceil(settings.time * 1000)
    asked.single_stream_expected_latency_ns = math.ceil(1e9 / rate)
    asked.multi_stream_expected_latency_ns = math.ceil(1e9 * settings.samples_per_query / rate)
    asked.multi_stream_samples_per_query = settings.samples_per_query
    asked.server_target_qps = asked.offline_expected_qps = rate
    asked.server_target_latency_ns = math.ceil(settings.max_latency * 1e9)
    asked.server_coalesce_queries = True
    return asked


def _values(detail: str) -> dict[str, Any]:
    lines = (line.removeprefix(_LOG_PREFIX) for line in detail.splitlines() if line.startswith(_LOG_PREFIX))
    entries = (json.loads(line, strict=False) for line in lines)
    return {entry["key"]: entry["value"] for entry in entries}
