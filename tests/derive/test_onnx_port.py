"""The ONNX printer: the corpus, the values at which ONNX Runtime's kernels differ from NumPy's, and the file."""

import functools
import subprocess
import sys
import warnings

import numpy as np
import pytest
from derive import corpus

from npbench.derive.printers.onnx.port import port
from npbench.derive.reader.entry import read
from npbench.errors import Unsupported

ODD = "odd = np.append(x, [0.0, -0.0, 1.0, -1.0, np.inf, -np.inf, np.nan, 1e-30, -1e200, 2.5, -3.5, 1000.0])"
BIG = "big = k[0] - 2 + np.array([2**62 + 1, 2**31 + 5, 7, -(2**53) - 1, 2**32 - 1, 2**62, -(2**31) - 9] * 2)"
UNARY = """sin cos tan tanh sinh cosh arcsin arccos arctan arcsinh arccosh arctanh exp exp2 expm1 log log2 log10
log1p sqrt cbrt floor ceil rint trunc sign abs square isnan isinf isfinite signbit radians""".split()
BINARY = """divide power remainder fmod floor_divide maximum minimum fmax fmin arctan2 hypot copysign logaddexp
not_equal logical_and heaviside""".split()
EDGES = [
    *(f"np.{name}(odd), np.{name}(f), np.{name}(i)" for name in UNARY),
    *(f"np.{name}(odd[:, None], odd), np.{name}(x, f), np.{name}(i[:, None], abs(i))" for name in BINARY),
    "odd.max(), odd.min(), odd.argmax(), odd.argmin(), (R - np.inf).max(1), np.sort(odd)",
    "np.maximum(big, big[::-1]), np.minimum(big, 2**31), np.clip(big, -5, 2**40), np.sign(big), abs(big)",
    "big.sum(), big.max(), big.min(), big[1:3].max(), big.argmax(), big.cumsum(), big.prod(), big @ big",
    "big // 3, big % 1000003, big == big[0], np.sort(big), np.where(big > 0, big, 1)",
    "i // -3, i % -3, i >> 2, i << 29, ~i, i & 6, i ** 19, k ** k, i >> abs(i), np.reciprocal(k + 1)",
    "np.log2(2.0 ** np.arange(60)).astype(int), np.log10(10.0 ** np.arange(20)).astype(int)",
    "x[7:2:-2], x[-20::-1], x[5:2], x[k[0] :], x[k[2] :: -1], x[:: k[0]]",
    "R[:, : k[1]] @ x[: k[1]], x[: k[1]] @ R[: k[1]], i[: k[1]] @ i[: k[1]], (R > 0) @ (R.T > 0)",
    "np.linalg.cholesky(A @ A.T + np.eye(70) + np.triu(A, 1))",
    "np.log(z), np.sqrt(z), z ** -3, z ** h, z.prod(), z.cumsum(), np.sinh(z), np.cosh(z), z / (z + 1)",
    "math.erf(x[0]), math.erfc(x[0] + 3), math.atan2(x[0], h), math.log(h, 3)",
]


@pytest.fixture(autouse=True)
def _runtime(monkeypatch):
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    pytest.importorskip("onnx"), pytest.importorskip("onnxruntime")


def text_of(case):
    return port(functools.partial(read, case.function, case.arguments(), case.updates), "cpu")


def loaded(case, folder):
    return corpus.load(text_of(case).replace("THREADS = 0", "THREADS = 1"), folder)


@pytest.mark.ports
def test_only_the_recorded_cases_are_refused():
    corpus.assert_refusals_are_recorded("onnx", text_of)


@corpus.supported("onnx", one_in=5)
def test_port_agrees_with_numpy(case, tmp_path):
    corpus.assert_agrees(case, loaded(case, tmp_path)["drop_in"])


@pytest.mark.parametrize("line", EDGES, ids=lambda line: line[:40])
def test_each_element_is_right_at_the_edges(line, tmp_path):
    """The corpus measures errors against the largest element, which would hide all others here."""
    case = corpus.from_line("\n".join([*(one for one in (ODD, BIG) if one[:3] in line), f"{line},"]))
    with warnings.catch_warnings(action="ignore"):
        wanted = case.function(**case.arguments())
    for got, want in zip(loaded(case, tmp_path)["drop_in"](**case.arguments()), wanted, strict=True):
        if (want := np.asarray(want)).dtype.kind in "fc":
            rtol = {8: 1e-11, 4: 1e-5}[want.real.itemsize]
            atol = rtol * np.abs(want[np.isfinite(want)]).min(initial=1.0)
            np.testing.assert_allclose(got, want, rtol, atol, strict=True)
        else:
            np.testing.assert_array_equal(got, want, strict=True)


@pytest.mark.parametrize(
    ("line", "error", "message"),
    [
        ("if x.max() > 0: raise KeyError('positive')\nx + 1", KeyError, "positive"),
        ("s = 1\nfor j in range(1, n): s *= j\nx * (s % 7)", OverflowError, "outgrown 64 bits"),
        ("np.linalg.cholesky(m - 9)", ValueError, "not positive definite"),
    ],
)
def test_the_graph_raises_instead_of_going_on(line, error, message, tmp_path):
    case = corpus.Case(line, corpus.from_line(line).function)
    case.__dict__["updates"] = []  # NumPy cannot be asked, since it raises too.
    with pytest.raises(error, match=message):
        loaded(case, tmp_path)["drop_in"](**case.arguments())


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("y = x + 1\nnp.arctanh(z)", r":5: .*`arctanh` of complex numbers"),
        ("n * n + 1", "would be a constant"),
    ],
)
def test_refusal_names_its_cause(line, cause):
    with pytest.raises(Unsupported, match=cause):
        text_of(corpus.from_line(line))


def states(x, n):
    rows = []
    for _ in range(n):
        # Squash it.
        x = np.tanh(x)
        rows.append(x)
    return np.stack(rows)


def test_a_loop_stays_one_node_that_collects_its_rows(tmp_path):
    module, x = loaded(corpus.Case("states", states), tmp_path), np.ones(3)
    short, long = (module["prepare"](x, n)[0].graph.node for n in (5, 1_000_001))
    assert [node.op_type for node in short] == [node.op_type for node in long]
    (loop,) = (node for node in long if node.op_type == "Loop")
    assert not {"Concat", "ScatterND"} & {node.op_type for node in loop.attribute[0].g.node}


def test_the_file_is_readable_and_saves_its_graph_without_npbench(tmp_path):
    import onnx
    import onnxruntime

    text = text_of(corpus.Case("states", states))
    assert "# Squash it.\n        x = op.Tanh(x)" in text
    assert "Complex" not in text and "def arctan" not in text
    (tmp_path / "mine.py").write_text(text)
    script = "import sys; sys.modules['npbench'] = None; import mine; mine.save('a.onnx', mine.np.ones(3), 4)"
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    onnx.checker.check_model(tmp_path / "a.onnx", full_check=True)
    (found,) = onnxruntime.InferenceSession(tmp_path / "a.onnx").run(None, {"x": np.arange(3.0)})
    np.testing.assert_allclose(found, states(np.arange(3.0), 4))
