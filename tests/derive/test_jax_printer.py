"""JAX ports of the corpus, and what is particular to JAX."""

import functools
import re

import numpy as np
import pytest
from derive import corpus
from harness import npbench

from npbench.derive.printers import jax as printer
from npbench.derive.reader.entry import read


def text_of(case):
    text = printer.text(functools.partial(read, case.function, case.arguments(), case.updates))
    parts = len(re.findall(r"^def stage_\d+", text, re.M)) or 1
    assert text.count("jax.jit") - text.count("jax.jit(") == parts, "the port would run uncompiled"
    return text


@pytest.fixture
def jax():
    """With its settings put back afterwards, since a port changes them."""
    jax = pytest.importorskip("jax")
    names = ("jax_enable_x64", "jax_default_matmul_precision")
    before = {name: getattr(jax.config, name) for name in names}
    yield jax
    for name, value in before.items():
        jax.config.update(name, value)


@pytest.fixture
def port(jax, tmp_path):
    return lambda source: corpus.load(text_of(corpus.from_line(source)), tmp_path)


@pytest.mark.ports
def test_only_the_recorded_cases_are_refused():
    corpus.assert_refusals_are_recorded("jax", text_of)


@corpus.supported("jax", one_in=6)
def test_port_matches_numpy(case, jax, tmp_path):
    corpus.assert_agrees(case, corpus.load(text_of(case), tmp_path)["drop_in"])


@pytest.mark.parametrize(
    "body",
    [
        "w[j], y[j] = w[j - 1] / 2 + y[j], w[j]",
        "y[j] = w[j + 1] * 2; w[j] = w[j - 1] / 2",
        "A[j, j] += A[j, j - 1]; A[j, j] /= 9",
    ],
)
def test_updating_elements_does_not_copy_the_array_in_every_iteration(body, port, jax):
    if jax.default_backend() != "cpu":
        pytest.skip("about XLA's CPU backend")
    kernel = port(f"for j in range(1, 69): {body}")["kernel"]
    arrays = [np.zeros((500, 500))] if "A" in body else [np.zeros(7000)] * 2
    loops = kernel.lower(*arrays).compile().as_text().partition("\nENTRY")[0]
    assert "dynamic-update-slice" in loops
    assert not re.search(r"f64\[(7000|500,500)\]\S* copy\(", loops)


def test_donation_leaves_the_callers_memory_to_drop_in(port):
    module = port("A *= 2; A.sum()")
    memory = np.ones(70 * 70 + 8)
    skipped = -memory.ctypes.data % 64 // 8  # JAX shares only what is aligned.
    array, kernel, seen = memory[skipped:][: 70 * 70].reshape(70, 70), module["kernel"], []

    def watching(given):
        seen.append(given.unsafe_buffer_pointer())
        return kernel(given)

    module["drop_in"].__globals__["kernel"] = watching
    assert module["drop_in"](array) == 2 * array.size == array.sum()
    assert seen != [array.ctypes.data]


def test_an_error_that_depends_on_the_data_is_raised_after_the_loops_end(port):
    source = "s = 0.0\nwhile s < 9:\n    if x[0] <= 0: raise ArithmeticError('stuck')\n    s += x[0]\ns"
    drop_in = corpus.from_line(source).function, port(source)["drop_in"]
    assert drop_in[1](np.full(3, 2.0)) == drop_in[0](np.full(3, 2.0))
    with pytest.raises(ArithmeticError, match="stuck"):
        drop_in[1](np.zeros(3))


def test_more_bins_than_there_is_room_for_raise(port):
    drop_in = port("np.bincount(d, minlength=9)")["drop_in"]
    with pytest.raises(ValueError, match="at most 256 elements"):
        drop_in(np.array([256], np.int32))


def test_a_list_that_outgrows_its_room_raises(port):
    drop_in = port("a = []\ns = 0.0\nwhile s < x[0]:\n    s += 1\n    a.append(s)\nnp.array(a)")["drop_in"]
    assert drop_in(np.array([20_000.0])).tolist() == [*range(1, 20_001)]
    with pytest.raises(ValueError, match="at most 20000 items"):
        drop_in(np.array([21_000.0]))


def test_a_list_of_arrays_may_grow_in_a_while_loop(port):
    case = corpus.from_line(
        source := "a = []\nwhile x.max() > h:\n    x /= 2\n    a.append(x + 1)\nnp.stack(a)"
    )
    corpus.assert_agrees(case, port(source)["drop_in"])


def test_shapes_that_the_data_decide_give_stages_and_a_remark(port):
    case = corpus.from_line(source := "np.fft.fft(x[x > 0]) * 2")
    module = port(source)
    assert "stage_1" in module and "Compiles again" in module["__doc__"]
    corpus.assert_agrees(case, module["drop_in"])


@pytest.mark.ports
def test_a_port_that_would_compile_without_end_is_unsupported(jax, tmp_path):
    (script := tmp_path / "mine.py").write_text(
        "import numpy as np\n"
        "def initialize():\n    return np.ones(8), 5000\n"
        "def kernel(x, n):\n"
        "    for j in range(n):\n        x = np.fft.fft(np.tanh(x * j), j + 1).real + 1\n"
        "    return x\n"
    )
    rows = npbench("check", script, "-f", "jax", "--variant", "jit", "--json").json
    [row] = [row for row in rows if row["framework"] == "jax"]
    assert row["status"] == "unsupported" and "compile over 300 times" in row["reason"]


def test_the_last_of_repeated_indices_wins_on_any_device(port, jax, monkeypatch):
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    case = corpus.from_line(source := "A[d, 1:3] = A[:, 4:6] * 2; w[d] = y")
    corpus.assert_agrees(case, port(source)["drop_in"])
