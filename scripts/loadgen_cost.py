"""Print what `npbench infer` adds to a SingleStream query, over a bare LoadGen loop. Run it on an idle machine.

Both answer with a model that does nothing, so the difference is all the harness's.
"""

import contextlib
import json
import statistics
import tempfile
from pathlib import Path

import mlperf_loadgen as lg

import npbench

TARGET_US = 20
SECONDS = 1
ROUNDS = 3

MANIFEST = """
backends: {nothing: {graph_path: nothing.yml}}
init: "def init(count): return 256"
preprocess: "def preprocess(ctx, data): return [0.0]"
postprocess: "def postprocess(ctx, outputs): return ['0']"
"""
BACKEND = """
from npbench.inference.backends import Backend

class Nothing(Backend):
    def load(self, graph, weights):
        pass

    def predict(self, inputs):
        return inputs
"""


def bare() -> tuple[float, float]:
    """Seconds from one query to the next, and the median latency."""

    def issue(ids: list[int], indices: list[int]) -> None:
        lg.QuerySamplesComplete([lg.QuerySampleResponse(ids[0], 0, 0)])

    settings, logging = lg.TestSettings(), lg.LogSettings()
    settings.scenario, settings.mode = lg.TestScenario.SingleStream, lg.TestMode.PerformanceOnly
    settings.min_duration_ms, settings.single_stream_expected_latency_ns = 1000 * SECONDS, 3000
    logging.enable_trace = False
    system = lg.ConstructFastSUT(issue, lambda: None)
    library = lg.ConstructQSL(256, 256, lambda indices: None, lambda indices: None)
    lg.StartTestWithLogSettings(system, library, settings, logging)
    lg.DestroyQSL(library)
    lg.DestroyFastSUT(system)
    lines = Path("mlperf_log_detail.txt").read_text(encoding="utf-8").splitlines()
    values = {
        entry["key"]: entry["value"] for entry in (json.loads(line.partition(" ")[2]) for line in lines)
    }
    return 1 / values["result_qps_with_loadgen_overhead"], values["result_50.00_percentile_latency_ns"] / 1e9


def harness() -> tuple[float, float]:
    cell = npbench.infer("nothing", suites="suite", time=SECONDS).iloc[0]
    if cell.status != "ok":
        raise SystemExit(cell.reason)
    return 1 / cell.metrics["throughput"], cell.latency["percentiles_s"]["p50"]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("suite/model_info/backends").mkdir(parents=True)
        Path("suite/model_info/nothing.yml").write_text(MANIFEST, encoding="utf-8")
        Path("suite/model_info/backends/nothing.py").write_text(BACKEND, encoding="utf-8")
        rounds = [(bare(), harness()) for _ in range(ROUNDS)]
    for place, what in enumerate(("from one query to the next", "median latency")):
        theirs, ours = (1e6 * statistics.median(one[side][place] for one in rounds) for side in (0, 1))
        verdict = f"target: under {TARGET_US} µs{'' if ours - theirs < TARGET_US else '  MISSED'}"
        print(
            f"{what:28} bare {theirs:5.1f} µs, npbench {ours:5.1f} µs, added {ours - theirs:5.1f} µs  {verdict}"
        )


if __name__ == "__main__":
    main()
