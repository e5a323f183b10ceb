"""TensorFlow, IREE, Cython, dpnp and cuPyNumeric: when they run, and what is particular to each."""

import functools
import re

import numpy as np
import pytest
from derive import corpus
from harness import ROOT, npbench

from npbench.derive.printers.cython.port import port as cython_port
from npbench.derive.printers.iree.port import port as iree_port
from npbench.derive.printers.tensorflow.port import port as tensorflow_port
from npbench.derive.reader.entry import read
from npbench.errors import Unsupported
from npbench.frameworks import loader
from npbench.suites.benchmark import Benchmark
from npbench.suites.catalog import Catalog

EXTRA = {"tensorflow", "tensorflow_gpu", "iree", "cython", "dpnp", "cupynumeric"}
# Views, loops, branches, repeated indices, and arithmetic that C and XLA do in another way than NumPy.
MIXED = """
for j in range(1, len(x)):
    if x[j] > 0: x[j] += x[j - 1] / 49
m[1:, 0] = m[:-1, 1] * h
np.add.at(w, d, 1)
x.sum(), i // -3, i % 3, b * b + 7, np.exp(f) ** 2, np.maximum(np.log(x), 0), A @ y
"""


def text_of(printer, case):
    return printer(functools.partial(read, case.function, case.arguments(), case.updates))


def assert_port_agrees(printer, source, folder):
    case = corpus.from_line(source)
    text = text_of(printer, case)
    corpus.assert_agrees(case, corpus.load(text, folder)["drop_in"])
    return text


def test_they_run_only_when_asked_for(suite):
    suite.framework(tags=["extra"])
    catalog = Catalog([suite.root])
    every, usual = (
        {spec.name for spec in found.specs} for found in (catalog.frameworks(), catalog.default_frameworks())
    )
    assert every - usual == EXTRA
    assert not EXTRA & {spec.name for spec in catalog.frameworks(["@cpu"]).specs}


def test_legate_is_cupynumeric_unless_a_suite_has_its_own(suite):
    assert [spec.name for spec in Catalog().frameworks(["legate", "cupynumeric"]).specs] == ["cupynumeric"]
    suite.framework("legate")
    assert Catalog([suite.root]).framework("legate").name == "legate"


@pytest.mark.services
def test_tensorflow_agrees_with_numpy(tmp_path):
    pytest.importorskip("tensorflow")
    text = assert_port_agrees(
        tensorflow_port, f"{MIXED.rstrip()}, np.argsort(d, kind='stable'), x[x > 0]", tmp_path
    )
    assert text.count("jit_compile=True") == 1


@pytest.mark.services
def test_iree_agrees_with_numpy(tmp_path):
    pytest.importorskip("iree.compiler")
    import jax

    names = ("jax_enable_x64", "jax_default_matmul_precision")
    before = {name: getattr(jax.config, name) for name in names}
    try:
        assert "@jax.jit" not in assert_port_agrees(iree_port, MIXED, tmp_path)
    finally:  # A port changes them.
        for name, value in before.items():
            jax.config.update(name, value)


@pytest.mark.services
def test_cython_agrees_with_numpy_on_threads(tmp_path):
    pytest.importorskip("Cython")
    source = f"{MIXED.rstrip()}, np.argsort(np.log(w), kind='stable'), np.sin(A[:, :, None] * y).sum(), A @ A"
    source += ", abs(np.exp(2j * np.pi * x / 3)), z.astype(np.complex64) * np.pi / 2j"
    text = assert_port_agrees(cython_port, source, tmp_path)
    assert "in prange(" in text and "dgemm(" in text


@pytest.mark.services
def test_a_written_port_for_cython_is_compiled(suite):
    pytest.importorskip("Cython")
    page = (ROOT / "docs" / "frameworks" / "cython.md").read_text()
    suite.port(
        source=re.search(r"```python\n(.*?)```", page, re.DOTALL)[1] + "    assert cython.compiled\n",
        postfix="cython",
    )
    cells = suite.run("-b", "axpy", framework="cython").cells()
    assert [(cell["origin"], cell["status"]) for cell in cells.values()] == [("written", "ok")]


@pytest.mark.parametrize(
    ("printer", "line", "cause"),
    [
        (cython_port, "x.astype(np.float16) * 2", "Cython has no float16"),
        (tensorflow_port, "z < 1", "cannot order complex"),
    ],
)
def test_refusals_name_the_line_and_the_cause(printer, line, cause):
    with pytest.raises(Unsupported, match=f":4: .*{cause}"):
        text_of(printer, corpus.from_line(line))


@pytest.mark.parametrize(("name", "root"), [("dpnp", "np.sqrt(2.0)"), ("cupynumeric", "xp.sqrt(2.0)")])
def test_array_modules_are_derived_for_without_being_installed(suite, name, root):
    suite.benchmark(reference="import numpy as np\ndef kernel(x, y):\n    y += np.sqrt(2.0) * np.triu(x, 1)")
    catalog = Catalog([suite.root])
    bench = Benchmark.from_spec(catalog.benchmark("axpy"))
    text = loader.create(catalog.framework(name)).port_text(
        bench, "default", {"x": np.eye(3), "y": np.eye(3)}
    )
    assert f"import {name} as xp" in text and f"y += {root} * xp.triu(x, k=1)" in text
    assert ("asnumpy" in text) == (name == "dpnp")


@pytest.mark.downloads
@pytest.mark.parametrize("name", ["dpnp", "cupynumeric"])
def test_array_modules_run_in_their_own_environments(name, data, home):
    (found,) = npbench("doctor", "--install", name, "--json", timeout=3600).json["frameworks"]
    if "libcuda" in found["reason"]:
        pytest.skip(found["reason"])
    rows = npbench("check", "-f", name, "-b", "nbody", "--json").json
    assert [row["status"] for row in rows if row["framework"] == name] == ["ok"]
    assert npbench("port", "nbody", "-f", name, "--fuzz", 2).code == 0  # It checks `drop_in` too.
