"""Models from manifests, driven by the real LoadGen in real workers."""

import json

import numpy as np
import pytest
from harness import write
from model_kit import DATASET, MODEL, doubler, graph, manifest, scaling
from onnx import TensorProto, helper

import npbench
from npbench.cli import main
from npbench.frames import records
from npbench.models.settings import SCENARIOS

SLOW = "import time\ndef postprocess(ctx, outputs):\n    time.sleep({})\n    return ['1'] * len(outputs[0])\n"
LATE = (
    "import os, sys, time\ncalls = 0\ndef postprocess(ctx, outputs):\n    global calls\n    calls += 1\n"
    "    if calls == 1100:\n        {}\n    return ['1'] * len(outputs[0])\n"
)
FEW = "*.*.min_query_count = 10\n*.*.max_query_count = 10\n"
ECHO_BACKEND = """
    from npbench.inference.backends import Backend

    class Multiplier(Backend):
        reads = "onnxruntime"

        def load(self, graph, weights):
            assert graph.name == "double.onnx"

        def predict(self, inputs):
            return [inputs[0] * {}]
"""


def cells(*arguments, **options):
    return records(npbench.infer(*arguments, **{"time": 0.1, "threads": 1} | options))


def logged(folder):
    entries = json.loads((folder / "mlperf_log_accuracy.json").read_text())
    return {entry["qsl_idx"]: bytes.fromhex(entry["data"]) for entry in entries}


def line_of(path, text):
    return next(number for number, line in enumerate(path.read_text().splitlines(), 1) if text in line)


def test_every_scenario_is_valid_and_keeps_its_logs(home, capsys):
    write(home / "audit.config", "*.*.max_query_count = 1\n")  # LoadGen would obey it.
    found = cells(doubler(home), scenario="all", max_batchsize=4, max_latency=5, log_dir="logs")
    found.sort(key=lambda cell: SCENARIOS.index(cell["preset"]))
    assert [(cell["preset"], cell["status"], cell["reason"]) for cell in found] == [
        (scenario, "ok", "") for scenario in SCENARIOS
    ]
    for cell in found:
        tail = cell["latency"]["percentiles_s"]
        assert 0 < tail["p50"] <= tail["p90"] <= tail["max"]
        assert cell["metrics"]["verdict"] == "VALID" and cell["peak_memory"] and cell["mode"] == "infer"
    assert found[3]["median_s"] == pytest.approx(1 / found[3]["metrics"]["throughput"], rel=0.01)
    assert found[1]["metrics"]["samples"] == 8 * found[1]["metrics"]["queries"]
    summaries = [path.read_text() for path in home.glob("logs/*/mlperf_log_summary.txt")]
    assert len(summaries) == 4 and all("Result is : VALID" in text for text in summaries)
    assert main(["results"]) == 0
    assert "MultiStream" in capsys.readouterr().out


def test_mlharness_files_and_flags_work_unchanged(home, capsys):
    doubler(home)
    model = manifest(home / "my model.yml", MODEL | {"framework": {"name": "ONNXRuntime", "version": 1.6}})
    model.write_bytes(b"\xef\xbb\xbf" + model.read_bytes().replace(b"\n", b"\r\n"))
    manifest(home / "data.yml", DATASET)
    write(home / "user.conf", "*.MultiStream.samples_per_query = 3\n")
    flags = """--dataset numbers --dataset_path data.yml --backend onnxruntime --scenario MultiStream --max_batchsize 2
        --qps 10 --accuracy --model_name Doubler --user_conf user.conf --log_dir out --time 1 --count 7
        --max_latency 0.1 --use_gpu 0 --gpu_id 0 --trace_level NO_TRACE --json"""
    assert main(["infer", "--model_path", str(model), *flags.split()]) == 0
    out, err = capsys.readouterr()
    assert json.loads(out)["metrics"]["samples"] == 7
    assert "pins onnxruntime 1.6" in err and 'no "score" hook' in err
    assert logged(home / "out") == {index: np.full(4, 2 * index, np.float32).tobytes() for index in range(7)}


def test_inputs_and_outputs_may_be_several_and_strings(home):
    words, numbers = (TensorProto.STRING, ["batch"]), (TensorProto.INT32, ["batch", 2])
    path = doubler(
        home,
        preprocess="def preprocess(ctx, data):\n    return 'é' + data, [int(data), 1]\n",
        postprocess="import json\ndef postprocess(ctx, outputs):\n"
        "    return [json.dumps([word, int(row[0])]) for word, row in zip(*outputs)]\n",
        score="def score(answers):\n"
        "    return {'right': 100 * np.mean([a == [f'é{i}', -i] for i, a in enumerate(answers)])}\n",
    )
    nodes = [helper.make_node("Identity", ["a"], ["c"]), helper.make_node("Neg", ["b"], ["d"])]
    (home / "double.onnx").write_bytes(graph(nodes, {"a": words, "b": numbers}, {"c": words, "d": numbers}))
    (cell,) = cells(path, scenario="Offline", accuracy=True, max_batchsize=3, log_dir="out")
    assert cell["metrics"]["accuracy"] == {"right": 100.0}, cell["reason"]
    assert json.loads(logged(home / "out")[5]) == ["é5", -5]


@pytest.mark.parametrize("form", ["part", "list(map(str, part.tolist()))"])
def test_detections_are_logged_as_rows(form, home):
    hook = (
        "def postprocess(ctx, outputs):\n    x = outputs[0]\n"
        f"    return tuple({form} for part in (x[:, :1] / 8, x[:, :1] + 1, x[:, None]))\n"
    )
    cells(doubler(home, postprocess=hook), accuracy=True, log_dir="out")
    assert np.frombuffer(logged(home / "out")[2], np.float32).tolist() == [2, 4, 4, 4, 4, 0.5, 5]


def test_imagenet_needs_no_score_hook(home):
    write(home / "data" / "val_map.txt", "a.JPEG 0\nb.JPEG 2\nc.JPEG 4\nd.JPEG 9\n")
    hook = "def postprocess(ctx, outputs):\n    return [str(int(row[0])) for row in outputs[0]]\n"
    path = doubler(home, postprocess=hook, init=None, load=None, unload=None)
    manifest(home / "datasets" / "imagenet.yml", DATASET)
    (cell,) = cells(path, dataset="imagenet", dataset_path="data", accuracy=True, count=4)
    assert cell["metrics"]["accuracy"] == {"top1": 75.0}
    manifest(home / "datasets" / "imagenet.yml", DATASET | {"init": DATASET["init"].replace("20", "3")})
    (cell,) = cells(path, dataset="imagenet", dataset_path="data", accuracy=True)
    assert "accuracy" not in cell["metrics"]  # Nothing tells which of the four lines the dataset left out.


@pytest.mark.parametrize(
    ("statement", "status", "words"),
    [
        ("1 / 0", "error", "ZeroDivisionError"),
        ("sys.exit(0)", "error", "SystemExit"),
        ("return []", "error", "one JSON string for each"),
        ("os.abort()", "crashed", "SIGABRT"),
        ("time.sleep(600)", "timeout", "running a query"),
    ],
)
def test_a_failure_inside_loadgen_is_never_valid(statement, status, words, home):
    path = doubler(home, postprocess=LATE.format(statement))
    write(home / "user.conf", "*.*.min_query_count = 2000\n")
    (cell,) = cells(path, timeout=2, user_conf="user.conf", log_dir="out")
    assert (cell["status"], cell["median_s"]) == (status, None) and words in cell["reason"]
    if words == "ZeroDivisionError":
        assert f'{path}: hook "postprocess", line {line_of(path, statement)}:' in cell["reason"]
        assert cell["metrics"]["verdict"] == "INVALID" and cell["metrics"]["throughput"] is None
        assert (home / "out" / "mlperf_log_summary.txt").read_text().startswith("INVALID")


def test_a_sample_that_cannot_be_loaded_names_the_dataset(home):
    doubler(home)
    data = manifest(home / "data.yml", DATASET | {"load": DATASET["load"] + "    assert 19 not in indices\n"})
    (cell,) = cells(manifest(home / "model.yml", MODEL), dataset_path=data, scenario="Server", accuracy=True)
    assert cell["status"] == "error"
    assert f'{data}: hook "load", line {line_of(data, "assert 19")}: AssertionError' in cell["reason"]


def test_an_invalid_verdict_is_explained(home):
    write(home / "short.conf", "double.*.max_query_count = 10  # too few\n")
    (cell,) = cells(doubler(home), user_conf="short.conf")
    assert cell["status"] == "invalid" and cell["metrics"]["verdict"] == "INVALID"
    assert "10 queries are too few" in cell["reason"] and "max_query_count" in cell["reason"]
    (cell,) = cells(doubler(home), scenario="Server", qps=2000, max_latency=1e-7)
    assert cell["status"] == "invalid" and "took over 0.0001 ms" in cell["reason"]


def test_a_quick_server_is_offered_half_of_what_it_reaches_under_loadgen(home):
    hook = LATE.replace("== 1100", "> 1002").format("time.sleep(0.001)")  # once the bare calls are over
    (cell,) = cells(doubler(home, postprocess=hook), scenario="Server", user_conf=write(home / "c", FEW))
    assert cell["metrics"]["attempts"][0]["rate"] <= 500


@pytest.mark.services
def test_an_overloaded_server_gives_up(home):
    (cell,) = cells(
        doubler(home, postprocess=SLOW.format(0.05)), scenario="Server", qps=100_000, max_latency=0.1
    )
    assert cell["status"] == "invalid" and "dropped from a growing backlog" in cell["reason"]


@pytest.mark.services
def test_the_peak_is_the_highest_valid_rate(home):
    path = doubler(home, postprocess=SLOW.format(0.0005))
    (cell,) = cells(path, find_peak_performance=True, max_latency=0.15, time=0.3)
    attempts = cell["metrics"]["attempts"]
    peak = max(attempt["rate"] for attempt in attempts if attempt["valid"])
    assert cell["status"] == "ok" and cell["metrics"]["qps"] == pytest.approx(peak, rel=1e-4)
    assert any(peak < attempt["rate"] <= 1.05 * peak for attempt in attempts)


@pytest.mark.services
def test_pauses_and_growth_of_memory_are_seen(home):
    hook = LATE.format("import gc; gc.collect(); sys.kept = b'x' * 2**28")
    write(home / "user.conf", "*.*.min_query_count = 2000\n")
    (cell,) = cells(doubler(home, postprocess=hook), user_conf="user.conf")
    assert [pause["calls_hit"] for pause in cell["latency"]["pauses"] if pause["generation"] == 2] == [1]
    assert cell["peak_memory"] > 2**28


def test_a_suites_backend_is_checked_against_the_built_in_one(home):
    folder = home / "lab" / "model_info"
    doubler(folder)
    write(folder / "backends" / "right.py", ECHO_BACKEND.format(2))
    write(folder / "backends" / "wrong.py", ECHO_BACKEND.format(2.01))
    right, wrong = cells(backends=["right", "wrong"], suites="lab")
    assert (right["status"], right["metrics"]["checked_against"]) == ("ok", ["onnxruntime"])
    assert wrong["status"] == "invalid" and "differ from onnxruntime's" in wrong["reason"]


def test_a_model_that_writes_into_its_inputs_gets_them_afresh(home):
    doubler(home / "lab" / "model_info")
    in_place = ECHO_BACKEND.replace("inputs[0] * {}", "inputs[0].__imul__(2)")
    write(home / "lab" / "model_info" / "backends" / "mine.py", in_place)
    cells("double", "mine", suites="lab", scenario="MultiStream", accuracy=True, count=3, log_dir="out")
    assert logged(home / "out") == {index: np.full(4, 2 * index, np.float32).tobytes() for index in range(3)}


def test_outputs_that_are_nan_are_invalid(home):
    path = doubler(home)
    (home / "double.onnx").write_bytes(scaling(np.nan))
    assert [(cell["status"], cell["reason"]) for cell in cells(path)] == [
        ("invalid", "the outputs for sample 0 hold NaN")
    ]


def test_a_missing_gpu_is_unavailable(home, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    table = npbench.infer(doubler(home), use_gpu=True)
    assert list(zip(table.framework, table.status, strict=True)) == [("onnxruntime_gpu", "unavailable")]
    assert table.attrs["failed"]


def test_a_trace_reaches_the_operators(home):
    (cell,) = cells(doubler(home), accuracy=True, trace_level="FRAMEWORK_TRACE", trace_to="trace.json")
    names = {event["name"] for event in json.loads((home / "trace.json").read_text())["traceEvents"]}
    assert cell["mode"] == "traced" and {"preprocess", "predict", "postprocess", "Mul"} <= names


@pytest.mark.services
def test_the_gate_finds_a_slower_model(home):
    doubler(home / "old" / "model_info")
    doubler(home / "new" / "model_info", postprocess=SLOW.format(0.002))
    table = npbench.gate("old", "new", models="double", threads=1, settings={"time": 0.05})
    assert list(table.verdict) == ["slower"] and table.attrs["failed"]
    assert sorted(path.name for path in home.iterdir()) == ["new", "old"]
