"""The Numba printer, really compiled: a sample of the corpus, and what only threads can get wrong."""

import numpy as np
import pytest
from derive import corpus

from npbench.derive.lowerings.loops import threads
from npbench.derive.printers.numba import TARGET, text_of
from npbench.derive.reader.entry import read
from npbench.errors import Unsupported

pytest.importorskip("numba")
pytestmark = pytest.mark.filterwarnings("ignore::numba.NumbaPerformanceWarning")


def port(case, parallel=False):
    return text_of(read(case.function, case.arguments(), case.updates, TARGET), parallel)


@pytest.fixture
def eager_threads(monkeypatch):
    """Threads for every loop that may have them, however short."""
    monkeypatch.setattr(threads, "_LEAST_WORK", 0)


@pytest.mark.ports
def test_only_the_recorded_cases_are_refused():
    corpus.assert_refusals_are_recorded("numba", port)


@corpus.supported("numba", one_in=60, by_default=120)
def test_serial_agrees_with_numpy(case, tmp_path):
    corpus.assert_agrees(case, corpus.load(port(case), tmp_path)["drop_in"])


@pytest.mark.parametrize(
    "line",
    [
        "A[1:] += A[:-1]; A.sum(), np.where(A > 2, np.nan, A).max()",
        pytest.param("(np.arange(n) - 5) // 2, np.arange(n) % -3", marks=pytest.mark.ports),
        pytest.param("np.exp(A - A.max(axis=1, keepdims=True)).sum(axis=0)", marks=pytest.mark.ports),
        pytest.param("for j in range(70): w[j] = (A[j, :j] * y[j - 1]).sum()", marks=pytest.mark.ports),
    ],
)
def test_threads_agree_with_numpy(line, tmp_path, eager_threads):
    case = corpus.from_line(line)
    text = port(case, parallel=True)
    assert "prange(" in text
    corpus.assert_agrees(case, corpus.load(text, tmp_path)["drop_in"])


def smooth(x, h):
    total = 0.0
    for step in range(3):
        # The ends stay fixed.
        x[1:-1] += h * np.tanh(x[1:-1])
        total += x[step]
    return total


def test_the_file_reads_like_the_original():
    text = port(corpus.Case("smooth", smooth))
    body = """
    total = 0.0
    for step in range(3):
        # The ends stay fixed.
        for i in range(1, x.shape[0] - 1):
            x[i] += h * _tanh(x[i])
        total += x[step]
    return total
"""
    assert body in text and "prange" not in text


@pytest.mark.parametrize(
    ("line", "cause"),
    [("x.astype(np.float16) * 2", "Numba has no float16"), ("np.maximum(z, 0)", "cannot order complex")],
)
def test_refusals_name_the_line_and_the_cause(line, cause):
    with pytest.raises(Unsupported, match=f":4: .*{cause}"):
        port(corpus.from_line(line))
