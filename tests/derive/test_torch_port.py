"""The lowering to arrays and the torch printer: the corpus, and what tensors do unlike NumPy's arrays."""

import functools

import numpy as np
import pytest
from derive import corpus

from npbench.derive.printers.torch.port import port
from npbench.derive.reader.entry import read
from npbench.errors import Unsupported

torch = pytest.importorskip("torch")


def text_of(case, device="cpu", compiled=False):
    text = port(functools.partial(read, case.function, case.arguments(), case.updates), device, compiled)
    assert ("@torch.compile" in text) == compiled
    return text


@pytest.fixture
def graphs(monkeypatch):
    """The graphs that Dynamo hands on. Inductor would take seconds for each."""
    received, compile = [], torch.compile

    def backend(graph, inputs):
        received.append(graph)
        return graph.forward

    monkeypatch.setattr(torch, "compile", lambda **options: lambda f: compile(f, backend=backend, **options))
    yield received
    torch._dynamo.reset()


@pytest.mark.ports
def test_only_the_recorded_cases_are_refused():
    corpus.assert_refusals_are_recorded("torch", text_of)
    corpus.assert_refusals_are_recorded("torch_compile", functools.partial(text_of, compiled=True))


@corpus.supported("torch", one_in=2)
def test_eager_agrees_with_numpy(case, tmp_path):
    corpus.assert_agrees(case, corpus.load(text_of(case), tmp_path)["drop_in"])


@corpus.supported("torch_compile", one_in=40, by_default=80)
def test_compile_agrees_with_numpy(case, tmp_path, graphs):
    corpus.assert_agrees(case, corpus.load(text_of(case, compiled=True), tmp_path)["drop_in"])


@pytest.mark.gpu
@corpus.supported("torch", by_default=1)
def test_eager_agrees_with_numpy_on_a_gpu(case, tmp_path):
    try:
        text = text_of(case, "cuda")
    except Unsupported as refusal:
        pytest.skip(str(refusal))
    corpus.assert_agrees(case, corpus.load(text, tmp_path)["drop_in"])


def test_new_tensors_land_on_the_arguments_device(tmp_path):
    case = corpus.from_line(
        "np.zeros(3), np.full(2, 1.5), np.eye(2), np.array([x[0], 2]), np.arange(3), np.linspace(0, 1, 3), "
        "np.where(x > 0, 1.0, 0.0), np.arctan2(x, 2)"
    )
    results = corpus.load(text_of(case), tmp_path)["kernel"](
        torch.zeros(8, dtype=torch.float64, device="meta")
    )
    assert {tensor.device.type for tensor in results} == {"meta"}


def test_the_last_of_many_writes_to_a_place_wins(tmp_path):
    case = corpus.from_line("x[np.arange(200000) % 7] = np.arange(200000)")
    text = text_of(case)
    assert "_put(x" in text  # Plain indexing happens to be right on one thread.
    corpus.assert_agrees(case, corpus.load(text, tmp_path)["drop_in"])


def plain(x, i, h):
    for k in range(1, len(x)):
        before = x[k - 1]
        x[k:] += np.sqrt(np.abs(before) * h) * i[k:]
    return x[::-1] * i, i / 2


def test_only_what_differs_from_numpy_is_spelt_out():
    text = text_of(corpus.Case("plain", plain))
    assert "before = x[k - 1].clone()" in text
    assert "x[k:] += torch.sqrt(torch.abs(before) * h) * i[k:].to(torch.float64)" in text
    assert "return x.flip(0) * i, i.to(torch.float64) / 2" in text


def steps(x, n):
    for step in range(n):
        x[0] = step
        x[1:] = 0.5 * (x[1:] + x[:-1])


def test_the_body_of_a_loop_is_compiled_once(tmp_path, graphs):
    case = corpus.Case("steps", steps)
    drop_in = corpus.load(text_of(case, compiled=True), tmp_path)["drop_in"]
    found, wanted = np.arange(8.0), np.arange(8.0)
    drop_in(found, 20), steps(wanted, 20)
    assert found.tolist() == wanted.tolist() and len(graphs) == 1


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("for j in range(n): w[:j] *= 2", "changes with each pass"),
        ("x[x > 0] + 1", "values decide a shape"),
        ("x[0] = x[1]\nfor j in range(n): x[0] = x[0] * 2", "one number at a time"),
        ("v = x[1:]\nfor j in range(n): v += x[:-1] * 2", "shares memory"),
    ],
)
def test_compile_refuses_what_would_not_be_one_graph(line, cause):
    with pytest.raises(Unsupported, match=cause):
        text_of(corpus.from_line(line), compiled=True)
