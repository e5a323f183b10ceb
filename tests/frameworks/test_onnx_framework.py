"""ONNX Runtime's sessions, buffers and devices, and the operators that written ports use."""

import os
import textwrap

import numpy as np
import pytest
from harness import npbench
from onnx_checks import assert_like_numpy, compiled, create, prepared, run

from npbench.errors import Unavailable, Unsupported
from npbench.frameworks.onnx.operators import op

X = np.linspace(1.0, 2.0, 12)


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
    kernel, _ = compiled(smooth, X, 3, 0.2)
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
    assert kernel.session.get_session_options().intra_op_num_threads == 3


def test_each_call_computes_from_its_own_inputs_into_its_own_buffers():
    kernel, (x, *scalars) = compiled(smooth, X, 3, 0.2)
    first = kernel(x, *scalars)
    second = kernel(prepared().copy_func()(2 * X), *scalars)
    assert first[0].to_host() == pytest.approx(smooth(X.copy(), 3, 0.2))
    assert second[0].to_host() == pytest.approx(smooth(2 * X, 3, 0.2))
    np.testing.assert_array_equal(x.to_host(), X)


def test_graph_is_not_run_with_other_scalars_than_its_own():
    kernel, (x, _, weight) = compiled(smooth, X, 3, 0.2)
    with pytest.raises(ValueError, match="made for steps=3"):
        kernel(x, 4, weight)


def test_float64_scales_are_not_rounded_to_float32():
    def scaled(A):
        return (0.2 * A) @ A / 0.7

    assert_like_numpy(scaled, X[:9].reshape(3, 3))


def test_work_without_array_inputs_stays_in_the_graph():
    def table(n):
        return np.sin(np.arange(n, dtype=np.float32))

    kernel, _ = compiled(table, 50)
    parts = kernel.session.get_provider_graph_assignment_info()
    assert "Sin" in [node.op_type for part in parts for node in part.get_nodes()]


def test_result_that_the_translator_would_compute_is_refused():
    def fibonacci(n):
        return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)

    with pytest.raises(Unsupported, match="would be a constant"):
        run(fibonacci, 10)


def test_arrays_inside_an_argument_are_not_made_constants():
    def layers(weights):
        return weights[0] @ weights[1]

    with pytest.raises(Unsupported, match="weights holds a ndarray"):
        run(layers, [X, X])


def test_appended_rows_are_collected_by_the_loop():
    def states(x, n):
        rows = []
        for _ in range(n):
            x = np.tanh(x)
            rows.append(x)
        return np.stack(rows)

    assert_like_numpy(states, X, 50)
    (loop,) = (node for node in compiled(states, X, 50)[0].translation.nodes.values() if node.op == "Loop")
    assert "Concat" not in [node.op for node in loop.bodies["body"].nodes]


def test_written_port_mixes_operators_with_numpy():
    def pooled(x):
        return op.MaxPool(x.reshape(1, 1, 12), kernel_shape=[3], strides=[3])[0, 0, ::-1]

    x = X.astype(np.float32)
    np.testing.assert_array_equal(run(pooled, x)[0], x[::-3], strict=True)


def test_operator_without_a_kernel_is_refused_with_its_line():
    def error_function(x):
        return op.Erf(x)

    with pytest.raises(Unsupported, match=r"ONNX Runtime fails.*`return op.Erf\(x\)`"):
        run(error_function, X)


def test_a_device_may_leave_scalars_to_the_cpu_but_no_arrays():
    def scalars(weight):
        return weight * 2

    def arrays_in_a_loop(weight):
        for k in range(40):
            weight += np.arange(k).sum()
        return weight

    compiled(scalars, 0.2)[0].refuse_arrays_on_cpu()
    with pytest.raises(Unsupported, match=r"on the CPU.*`weight \+= "):
        compiled(arrays_in_a_loop, 0.2)[0].refuse_arrays_on_cpu()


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
    kernel, inputs = compiled(smooth, X, 3, 0.2, name="onnxruntime_gpu")
    assert [array.value.device_name() for array in (inputs[0], *kernel(*inputs))] == ["cuda"] * 3
    assert kernel.session.get_provider_options()["CUDAExecutionProvider"]["use_tf32"] == "0"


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
