"""`npbench run --trace_level`, through real workers."""

import signal
import sys

import pytest
from harness import call, start, wait_until
from traces import ChromeTrace, free_port

import npbench
from npbench.cli import main

PRODUCT = """
    import numpy as np

    def kernel(x, y):
        return np.tanh(x @ y.T)
"""


def run(suite, frameworks="toy", **options):
    return npbench.run(None, frameworks, suites=suite.root, **{"protocol": "smoke", "repeat": 3} | options)


def test_a_run_is_traced_down_to_the_operators_of_its_timed_calls(suite):
    pytest.importorskip("torch"), pytest.importorskip("onnxruntime")
    suite.benchmark(reference=PRODUCT, output_args=[])
    table = run(
        suite, ["torch", "onnxruntime"], variants=["default", "eager", "graph"], trace_level="FULL_TRACE"
    )
    assert set(table.status) == {"ok"} and set(table["mode"]) == {"traced"} and table.speedup.isna().all()

    trace = ChromeTrace()
    for one in trace.named("trial"):
        steps = [span["name"] for span in trace.children(one)]
        assert steps == ["import", "load", "first call", "validation", "sampling", "validation"]
    for port, operator in [("torch/eager", "aten::tanh"), ("onnxruntime/graph", "Tanh")]:
        expected = [f"axpy · S · {port}", "trial", "sampling", "call", operator]
        assert [trace.path(span) for span in trace.named(operator)] == [expected] * 3
    for cell in table.itertuples():
        calls = sorted(span["dur"] for span in trace.named("call") if cell.framework in trace.path(span)[0])
        assert cell.median_s * 1e6 <= calls[1] + 1
    notes = "\n".join(table.attrs["notes"])
    assert "numpy gave nothing at FRAMEWORK_TRACE" in notes
    assert "onnxruntime, torch gave nothing at ML_LIBRARY_TRACE" in notes and "HARDWARE_TRACE" in notes


def test_failures_are_marked_and_the_first_level_has_no_calls(suite):
    suite.port("wrong", "def kernel(x, y):\n    y += x")
    suite.port("fatal", "import os\ndef kernel(x, y):\n    os._exit(9)")
    run(suite, trace_level="application")
    trace = ChromeTrace()
    errors = {
        trace.path(span)[0]: span["args"].get("error", "").split(":")[0] for span in trace.named("trial")
    }
    assert errors == {
        "axpy · S · numpy/default": "",
        "axpy · S · toy/wrong": "invalid",
        "axpy · S · toy/fatal": "crashed",
    }
    assert trace.levels() == {"APPLICATION_TRACE"}


def test_nothing_is_sent_until_the_last_worker_has_ended(suite, receiver):
    suite.port()
    posted = []
    options = {"trace_level": "model", "trace_to": receiver.url, "trials": 2}
    run(suite, progress=lambda *_: posted.append(len(receiver.posts)), **options)
    assert set(posted) == {0}
    assert [span.name for span in receiver.otlp_spans()].count("call") == 12


def test_a_dead_collector_costs_one_warning_and_its_password_is_nowhere(suite, home):
    suite.port()
    done = suite.run(
        "--trace-level", "MODEL_TRACE", "--trace_to", f"http://me:secret@127.0.0.1:{free_port()}"
    )
    assert done.code == 0 and done.err.startswith("warning: ") and len(done.err.splitlines()) == 1
    assert set(npbench.results().status) == {"ok"}
    assert "secret" not in done.out + done.err
    assert not [path for path in home.iterdir() if b"secret" in path.read_bytes()]


def test_a_bad_level_is_refused_before_anything_runs(suite, home, capsys):
    assert main(list(map(str, suite.arguments("--trace_level", "EVERYTHING")))) == 2
    assert "FULL_TRACE" in capsys.readouterr().err and not list(home.iterdir())


def test_an_interrupt_keeps_the_trials_that_had_finished(suite, home):
    hangs_in_its_second_trial = f"""
        import os, time

        if os.path.exists("{home}/loaded"):
            os.mkdir("{home}/waiting")
            time.sleep(100)
        os.mkdir("{home}/loaded")

        def kernel(x, y):
            y += 2 * x
    """
    suite.port(source=hangs_in_its_second_trial)
    process = start(*suite.arguments("--trace_level", "MODEL_TRACE", "--trials", "2"))
    wait_until((home / "waiting").exists)
    process.send_signal(signal.SIGINT)
    _, said = process.communicate()
    assert process.returncode == 130 and "spans in npbench-trace.json" in said
    trace = ChromeTrace()
    assert "axpy · S · toy/default" in {trace.path(span)[0] for span in trace.named("call")}
    assert trace.spans[0]["args"]["error"] == "stopped by KeyboardInterrupt"


def test_a_run_that_is_not_traced_imports_no_exporter():
    code = "import sys; from npbench.tracing import Tracer; Tracer().__enter__(); print(*sys.modules)"
    imported = {name.split(".")[0] for name in call(sys.executable, "-c", code).out.split()}
    assert "npbench" in imported and not imported & {"opentelemetry", "requests", "google", "numpy"}
