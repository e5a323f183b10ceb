"""Ports that are cut at the calls that stay in SciPy. The corpus's `staying.py` has the cases that compare answers."""

import functools

import numpy as np
import pytest
import scipy.special
from derive import corpus
from harness import npbench, write

from npbench.derive.printers.onnx.port import port
from npbench.derive.reader.entry import read
from npbench.errors import Unsupported

MINE = """
    import numpy as np
    from scipy.optimize import curve_fit
    from scipy.special import dawsn

    def initialize(n=200):
        t = np.linspace(0, 4, n)
        return t, 2 * np.exp(-0.7 * t) + np.random.default_rng(0).normal(size=(n, n)) / 9, np.zeros(3)

    def decay(t, height, rate):
        return height * np.exp(-rate * t)

    def kernel(t, runs, log):
        best, _ = curve_fit(decay, t, runs[0], p0=[1.0, 1.0])
        for step in range(len(log)):
            runs = np.tanh(runs - dawsn(runs[step] * best[0]))
            log[step] = runs.std()
        return runs
"""


def text_of(case):
    return port(functools.partial(read, case.function, case.arguments(), case.updates), "cpu")


def thresholds(w, c):
    total = 0.0
    for j in range(c):
        chosen = w[w > j / 2]
        total += (scipy.special.dawsn(chosen) * chosen + j).sum()
    return total


def test_one_graph_serves_every_step_and_every_length(tmp_path, monkeypatch):
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    pytest.importorskip("onnxruntime")
    module = corpus.load(text_of(corpus.Case("thresholds", thresholds)), tmp_path)
    for w in np.random.default_rng(0).normal(size=(3, 70)):
        np.testing.assert_allclose(module["drop_in"](w, 9), thresholds(w, 9))
    assert [len(module[name].prepared) for name in ("_stage_1", "_stage_2")] == [1, 1]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("s = 0.0\nfor one in x: s += scipy.special.dawsn(one * s)\ns", "nothing is left to port"),
        (
            "a = x * 2; v = a[1:]; e = scipy.special.dawsn(v); a += e.sum(); v * 2",
            "a shares its memory with another array",
        ),
    ],
)
def test_refusal_names_its_cause(line, cause):
    with pytest.raises(Unsupported, match=cause):
        text_of(corpus.from_line(line))


@pytest.mark.ports
@pytest.mark.parametrize(
    ("framework", "package", "variant"),
    [("onnxruntime", "onnxruntime", "graph"), ("dace_cpu", "dace", "auto_opt")],
)
def test_a_run_measures_the_stages_and_says_what_stays(home, framework, package, variant):
    pytest.importorskip(package)
    write(script := home / "mine.py", MINE)
    done = npbench("run", script, "-f", framework, "--variant", variant, "--protocol", "smoke", "--json")
    [cell] = [one for one in done.json if one["framework"] == framework]
    assert cell["status"] == "ok", cell["reason"]
    assert any("scipy.optimize.curve_fit and scipy.special.dawsn" in one for one in cell["warnings"])
