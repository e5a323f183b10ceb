"""ONNX Runtime's sessions, buffers and devices, and the operators that written ports use."""

import inspect
import json
import os
import textwrap
from importlib.util import find_spec

import numpy as np
import pytest
from derive import corpus
from harness import ROOT, npbench

from npbench.errors import Unavailable, Unsupported
from npbench.frameworks import loader
from npbench.frameworks.onnx.operators import op
from npbench.records import FrameworkSpec

X = np.linspace(1.0, 2.0, 12)


def create(name="onnxruntime"):
    info = json.loads((ROOT / "framework_info" / f"{name}.json").read_text(encoding="utf-8"))["framework"]
    return loader.create(FrameworkSpec(name, "builtin", str(ROOT), info))


def prepared(name="onnxruntime"):
    if not (find_spec("onnx") and find_spec("onnxruntime")):  # Importing is for `prepare`, which sets it up.
        pytest.skip("onnxruntime is not installed")
    framework = create(name)
    framework.prepare()
    return framework


def opened(function, *values, name="onnxruntime"):
    """The module that a written port becomes."""
    arguments = dict(zip(inspect.signature(function).parameters, values, strict=True))
    return prepared(name).derived_from(function, arguments, [])


def assert_like_numpy(function, array, *numbers, name="onnxruntime"):
    ours, theirs = array.copy(), array.copy()
    found = opened(function, array, *numbers, name=name).drop_in(ours, *numbers)
    corpus.assert_same([found, ours], [function(theirs, *numbers), theirs])


def smooth(x, steps, weight):
    for _ in range(steps):
        x[1:] += weight * np.sqrt(x[:-1])
    return x.sum()


def test_users_function_is_measured_and_its_settings_are_recorded(tmp_path):
    script = tmp_path / "mine.py"
    script.write_text(
        textwrap.dedent("""
            import numpy as np

            def initialize(n=9):
                return np.arange(n) * (1 + 2j), np.ones(n)

            def kernel(z, total):
                for k in range(len(z)):
                    total += abs(z[k])
                return z * total
        """)
    )
    options = ["--protocol", "smoke", "--threads", "1", "--db", tmp_path / "results.db", "--json"]
    cell = npbench("run", script, "-f", "onnxruntime", *options).cells()["graph"]
    assert (cell["status"], cell["origin"]) == ("ok", "derived"), cell["reason"]
    assert (cell["settings"]["provider"], cell["settings"]["threads"]) == ("CPUExecutionProvider", 1)


def test_telemetry_is_off_and_the_thread_pool_is_sized(monkeypatch):
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "0")
    monkeypatch.setenv("NPBENCH_THREADS", "3")
    _, session, _ = opened(smooth, X, 3, 0.2).prepare(X, 3, 0.2)
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
    assert session.get_session_options().intra_op_num_threads == 3


def test_each_call_computes_from_its_own_inputs_into_its_own_buffers():
    kernel, copy = opened(smooth, X, 3, 0.2).smooth, prepared().copy_func()
    first, second, third = kernel(x := copy(X), 3, 0.2), kernel(copy(2 * X), 3, 0.5), kernel(x, 4, 0.2)
    assert first.numpy() == pytest.approx(smooth(X.copy(), 3, 0.2))
    assert second.numpy() == pytest.approx(smooth(2 * X, 3, 0.5))
    assert third.numpy() == pytest.approx(smooth(X.copy(), 4, 0.2))
    np.testing.assert_array_equal(x.numpy(), X)


def test_float64_scales_are_not_rounded_to_float32():
    def scaled(A):
        return (0.2 * A) @ A / 0.7

    assert_like_numpy(scaled, X[:9].reshape(3, 3))


def test_work_without_array_inputs_stays_in_the_graph():
    def table(n):
        return np.sin(np.arange(n, dtype=np.float32))

    _, session, _ = opened(table, 50).prepare(50)
    parts = session.get_provider_graph_assignment_info()
    assert "Sin" in [node.op_type for part in parts for node in part.get_nodes()]


def test_written_port_mixes_operators_with_numpy():
    def pooled(x):
        return op.MaxPool(x.reshape(1, 1, 12), kernel_shape=[3], strides=[3])[0, 0, ::-1]

    x = X.astype(np.float32)
    np.testing.assert_array_equal(opened(pooled, x).drop_in(x), x[::-3], strict=True)


def test_operator_without_a_kernel_is_refused_with_its_line():
    def error_function(x):
        return op.Erf(x)

    with pytest.raises(Unsupported, match=r"no kernel.*`return op.Erf\(x\)`"):
        opened(error_function, X)


def test_a_device_may_leave_scalars_to_the_cpu_but_no_arrays():
    def scalars(weight):
        return weight * 2

    def arrays_in_a_loop(weight):
        for k in range(40):
            weight += np.arange(k).sum()
        return weight

    allowed, refused = (opened(one, 0.2).prepare(0.2)[:2] for one in (scalars, arrays_in_a_loop))
    from npbench.frameworks.onnx.runtime import refuse_arrays_on_cpu

    refuse_arrays_on_cpu(*allowed)
    with pytest.raises(Unsupported, match="on the CPU"):
        refuse_arrays_on_cpu(*refused)


def test_gpu_is_unavailable_without_the_cuda_provider(monkeypatch):
    prepared()
    monkeypatch.setattr("onnxruntime.get_available_providers", lambda: ["CPUExecutionProvider"])
    with pytest.raises(Unavailable, match=r"\.\[onnxruntime-gpu\]"):
        create("onnxruntime_gpu").prepare()


@pytest.mark.gpu
def test_gpu_keeps_its_buffers_on_the_device_and_tf32_off():
    try:
        prepared("onnxruntime_gpu")
    except Unavailable as error:
        pytest.skip(str(error))
    assert_like_numpy(smooth, X, 3, 0.2, name="onnxruntime_gpu")
    module, x = opened(smooth, X, 3, 0.2, name="onnxruntime_gpu"), create("onnxruntime_gpu").copy_func()(X)
    assert [array.device_name() for array in (x, module.smooth(x, 3, 0.2))] == ["cuda"] * 2
    _, session, _ = module.prepare(X, 3, 0.2)
    assert session.get_provider_options()["CUDAExecutionProvider"]["use_tf32"] == "0"


def test_an_optimised_graph_is_kept_and_rebuilt_when_cut_short(tmp_path, monkeypatch):
    monkeypatch.setenv("NPBENCH_CACHE", str(tmp_path))
    arguments = (X.astype(np.float32), 3, 0.25)
    assert_like_numpy(smooth, *arguments)
    (kept,) = tmp_path.glob("onnx/*/optimised.onnx")
    whole = kept.stat()
    assert_like_numpy(smooth, *arguments)
    assert kept.stat().st_mtime_ns == whole.st_mtime_ns
    kept.write_bytes(kept.read_bytes()[:20])
    assert_like_numpy(smooth, *arguments)
    assert kept.stat().st_size == whole.st_size
