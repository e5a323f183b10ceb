"""What a worker records: nesting, bounds, and the events of real profilers."""

import contextlib
import json
import threading
import time

import numpy as np
import pytest

from npbench.spans import levels
from npbench.spans import recorder as spans
from npbench.spans.onnx_profiler import profiled_session
from npbench.spans.recorder import Event, Recorder
from npbench.spans.torch_profiler import profile_torch


def paths(recorded):
    found = []
    for span in recorded:
        found.append(span["name"] if span["parent"] is None else f"{found[span['parent']]}/{span['name']}")
    return found


def test_spans_nest_and_those_below_the_level_are_left_out():
    recorder = Recorder(levels.MODEL)
    with recorder.span("a"), recorder.span("deep", levels.FRAMEWORK), recorder.call("b", batch=2):
        pass
    with pytest.raises(KeyError), recorder.span("c"):
        raise KeyError
    with recorder.span("d"):
        pass
    recorded = json.loads(json.dumps(recorder.finish()))
    assert paths(recorded) == ["trial", "trial/a", "trial/a/b", "trial/c", "trial/d"]
    assert recorded[2]["attributes"] == {"batch": 2}


def test_nothing_is_recorded_or_made_when_tracing_is_off():
    recorder = Recorder("")
    profile_torch(recorder)
    assert recorder.span("a") is recorder.call("b") and recorder.profiler is None
    assert recorder.finish() == []


def test_spans_of_another_thread_belong_to_the_span_that_waits_for_it():
    recorder = Recorder(levels.MODEL)

    def query():
        with recorder.span("query"), recorder.call("predict"):
            pass

    with recorder.span("test"):
        thread = threading.Thread(target=query)
        thread.start()
        thread.join()
    assert paths(recorder.finish())[-1] == "trial/test/query/predict"


def test_a_name_that_meets_its_bound_is_reported_and_crowds_out_no_other(monkeypatch):
    monkeypatch.setattr(spans, "MOST_OF_A_NAME", 2)
    recorder = Recorder(levels.MODEL)
    for name in ["call"] * 5 + ["validation"]:
        with recorder.span(name):
            pass
    recorded = recorder.finish()
    assert [span["name"] for span in recorded] == ["trial", "call", "call", "validation"]
    assert recorded[0]["cut"] == ['the first 2 "call" spans']


class Device:
    """The profiler of a device that is not there: each operator launches one kernel."""

    def __init__(self):
        self.seen = []

    watch = contextlib.nullcontext

    def operate(self):
        start = time.time_ns()
        time.sleep(0.001)
        self.seen += [
            Event("launch", levels.SYSTEM_LIBRARY, start + 10, start + 30, "1", {}),
            Event("kernel", levels.HARDWARE, start + 20, start + 900, "stream", {}),
            Event("operator", levels.FRAMEWORK, start, start + 50, "1", {}),
        ]

    def full(self):
        return False

    def stop(self):
        pass

    def events(self):
        return iter(self.seen)


@pytest.mark.parametrize(
    ("level", "expected"),
    [
        (levels.FRAMEWORK, ["operator"]),
        (levels.SYSTEM_LIBRARY, ["operator", "operator/launch"]),
        (levels.FULL, ["operator", "operator/launch", "kernel"]),
    ],
)
def test_events_nest_by_thread_within_their_call(level, expected):
    recorder = Recorder(level)
    recorder.profiler = device = Device()
    with recorder.opaque("pilot"), recorder.call("predict"):
        device.operate()
    with recorder.call("predict"):
        device.operate()
    assert paths(recorder.finish())[3:] == [f"trial/predict/{path}" for path in expected]


def test_a_profile_ends_at_its_bounds_and_calls_go_on(monkeypatch):
    monkeypatch.setattr(spans, "MOST_PROFILED_CALLS", 3)
    monkeypatch.setattr(spans, "MOST_EVENTS", 2)
    recorder = Recorder(levels.FRAMEWORK)
    recorder.profiler = device = Device()
    for _ in range(5):
        with recorder.call("predict"):
            device.operate()
    recorded = recorder.finish()
    assert [span["parent"] for span in recorded] == [None, 0, 0, 0, 0, 0, 1, 2]
    assert recorded[0]["cut"] == ["the first 2 events of the profiler", "the profile of the first 3 calls"]


def test_each_run_of_a_session_gets_its_own_operators(home, monkeypatch):
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    onnx, ort = pytest.importorskip("onnx"), pytest.importorskip("onnxruntime")
    model = onnx.parser.parse_model(
        '<ir_version: 9, opset_import: ["": 18]> g (float[N, N] x) => (float[N, N] z) '
        "{ y = MatMul(x, x) z = Tanh(y) }"
    )
    model.graph.node[1].name = 'a "quoted" name'
    recorder, options = Recorder(levels.FULL), ort.SessionOptions()
    options.intra_op_num_threads = 1
    session = profiled_session(
        recorder, options, lambda: ort.InferenceSession(model.SerializeToString(), options)
    )
    for size in range(1, 30):
        with recorder.call("predict", size=size):
            session.run(None, {"x": np.ones((size, size), np.float32)})
    recorded = recorder.finish()
    operators = [span for span in recorded if span["level"] == levels.FRAMEWORK]
    assert [span["name"] for span in operators] == ["MatMul", "Tanh"] * 29
    for span in operators:
        size = recorded[span["parent"]]["attributes"]["size"]
        assert f"[{size}, {size}]" in span["attributes"]["input_type_shape"]
    assert not list(home.iterdir())


def test_torch_operators_are_seen_on_any_thread_with_the_library_below_them():
    torch = pytest.importorskip("torch")
    if not torch.backends.mkldnn.is_available():
        pytest.skip("this PyTorch has no oneDNN")
    recorder = Recorder(levels.FULL)
    profile_torch(recorder)
    images, weights = torch.ones(4, 8, 32, 32), torch.ones(8, 8, 5, 5)

    def predict():
        with recorder.call("predict"):
            torch.conv2d(images, weights)

    thread = threading.Thread(target=predict)
    thread.start()
    thread.join()
    recorded = recorder.finish()
    library = [path for path, span in zip(paths(recorded), recorded, strict=True) if "LIB" in span["level"]]
    assert library == [
        "trial/predict/aten::conv2d/aten::convolution/aten::_convolution/aten::mkldnn_convolution"
    ]
    assert {span["thread"] for span in recorded[1:]} == {str(thread.native_id)}
