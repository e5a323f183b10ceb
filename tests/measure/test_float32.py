"""`--dtype float32`: what is converted, how a port is judged, and that no cell hides float64."""

import numpy as np
import pytest
import scipy.sparse
import toy_printer
from harness import write

import npbench
from npbench.errors import Unsupported
from npbench.measure.validation import precision
from npbench.measure.worker import watched_dtypes
from npbench.measure.worker.watched_dtypes import Seen, watching
from npbench.suites.importing import import_file
from npbench.tolerance import Tolerance, difference

# Once the total is 2**24, a float32 cannot take another term under 1.
SUM = """
    def kernel(x, y):
        total = x.dtype.type(2**24)
        for value in x.flat:
            total += value / 4
        y[:] = total - x.dtype.type(2**24) + y
"""


def test_a_more_accurate_port_passes_and_its_error_is_stored(suite, cli):
    suite.benchmark(reference=SUM)
    suite.port("accurate", "def kernel(x, y):\n    y += x.sum() / 4\n")
    suite.port("wrong", "def kernel(x, y):\n    y += x.sum() * 40\n")
    suite.port("double", "def kernel(x, y):\n    assert x.dtype == 'float64', 'x must be float64'\n")
    done = cli(*suite.arguments("-b", "axpy", "--dtype", "float32"))
    cells, base = done.cells("toy"), done.cells("numpy")["default"]
    statuses = {name: cell["status"] for name, cell in cells.items()}
    assert statuses == {"accurate": "ok", "wrong": "invalid", "double": "unsupported"}
    assert base["dtype"] == "float32" and base["relative_error"] > 0.9
    assert 0 < cells["accurate"]["relative_error"] < 1e-6
    assert cells["accurate"]["numpy_relative_error"] == base["relative_error"]

    shown = cli("results").out
    assert "preset S, float32" in shown and f"{cells['accurate']['relative_error']:.1e}" in shown
    assert "ok, own precision" in shown and "float32 may not be enough" in shown
    assert "uses float64" not in shown


def test_a_function_that_widens_says_so_through_run_replay_and_port(suite, cli, monkeypatch, home):
    toy_printer.install(suite, monkeypatch)
    write(home / "mine.py", toy_printer.MINE.replace("return x * y", "return x.astype(float) * y"))
    asked = {"file": "mine.py", "frameworks": "toy", "variants": "one", "suites": suite.root, "repeat": 1}
    table = npbench.run(**asked, dtype=np.float32)
    remark = "Uses float64: mine.py:8: `x.astype(float)` is float64, although the inputs are float32."
    assert list(table.status) == ["ok"] * 2 and all(remark in warnings for warnings in table.warnings)
    assert cli("results").out.count("ok, uses float64") == 2

    again = npbench.replay("last", suites=suite.root).attrs["run"]
    assert list(npbench.results(run=again).dtype) == ["float32"] * 2
    done = cli("--suite", suite.root, "port", "mine.py", "-f", "toy")
    assert "of mine for float32 inputs" in done.out and remark in done.err
    assert "has no native run" in cli("--suite", suite.root, "port", "mine.py", "--dtype", "native").refusal()


def test_a_suites_derived_ports_stand_in_for_those_written_for_its_own_dtype(suite, monkeypatch):
    toy_printer.install(suite, monkeypatch)
    monkeypatch.setenv("TOY_VARIANTS", "one")
    suite.port("tuned")
    suite.benchmark("huge", reference="def kernel(x, y):\n    y += (x * 1e20) ** 2\n")
    rows = npbench.check(["axpy", "huge"], "toy", suites=suite.root, dtype="float32")
    assert list(rows.query("framework == 'toy'").variant) == ["one"]
    assert set(rows.query("benchmark == 'axpy'").status) == {"ok"}
    (huge,) = rows.query("benchmark == 'huge'").itertuples()
    assert huge.status == "unsupported" and "NaN or infinity in float32" in huge.reason


def test_every_kind_of_floating_input_is_narrowed():
    given = {
        "x": np.asfortranarray(np.ones((2, 3))),
        "state": {"z": np.ones(2, complex), "dt": np.float64(0.1), "index": np.arange(2)},
        "matrix": scipy.sparse.eye_array(2, format="csr"),
        "alpha": 0.1,
    }
    found = precision.narrowed(given, list(given))
    assert found["x"].dtype == found["matrix"].dtype == np.float32 and np.isfortran(found["x"])
    assert [one.dtype.name for one in found["state"].values()] == ["complex64", "float32", "int64"]
    assert type(found["alpha"]) is float
    assert type(precision.narrowed({"alpha": 0.1, "n": 3}, ["alpha", "n"])["alpha"]) is np.float32
    for x, cause in [(np.arange(3), "no input is in float64"), (np.array([1e300]), "too large for float32")]:
        with pytest.raises(Unsupported, match=cause):
            precision.narrowed({"x": x}, ["x"])


@pytest.mark.parametrize(
    ("body", "seen"),
    [
        ("x[:] = x * np.arange(len(x))", "`x * np.arange(len(x))` is float64"),
        ("x *= np.sqrt(2.0)", "`np.sqrt(2.0)` is float64"),
        ("return (lambda: x + TABLE[: len(x)])()", "`TABLE` is float64"),
        ("return helper(x)", "`x.astype(complex)` is complex128"),
        ("return [math.exp(one) for one in x]", "`math.exp(one)` is a Python float"),
        ("return x.tolist()", "`x.tolist()` is a list of Python floats"),
        ("return 0.5 * x * float(np.sqrt(2.0)) + float(x.mean()) * math.pi", None),
    ],
)
def test_float64_is_found_wherever_the_function_makes_it(tmp_path, monkeypatch, body, seen):
    # In this process, every test would count as the user's code.
    monkeypatch.setattr(watched_dtypes, "is_users", lambda function, home: function.__globals__ is home)
    head = "import math\nimport numpy as np\nTABLE = np.ones(20)\ndef helper(x): return x.astype(complex)\n"
    module = import_file("watched", write(tmp_path / "watched.py", f"{head}def kernel(x):\n    {body}\n"))
    code, found = module.kernel.__code__, None
    try:
        with watching(vars(module), precision.NARROWER):
            module.kernel(np.ones(10, np.float32))
    except Seen as error:
        found = str(error).split(": ", 1)[1]
    assert found == seen and module.kernel.__code__ is code


def test_accuracy_is_credited_element_by_element():
    def verdict(got, want, exact, dtype=np.float32):
        got, want = np.array(got, dtype), np.array(want, dtype)
        return difference("y", got, want, Tolerance(atol=0.0), exact=np.array(exact))

    assert verdict([1001, 1e-6], [1010, 1e-6], [1000, 1e-6]) is None
    assert "y[1] is 0.0" in verdict([1000, 0], [1010, 1e-6], [1000, 1e-6])
    assert "y[0] is 980.0" in verdict([980], [1010], [1000.0])
    assert verdict([3], [7], [3], int) is None
    assert "y[0] is 5" in verdict([5], [7], [3], int)
