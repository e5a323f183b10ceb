"""No wrong port is stored as valid, and a wrong port fails the run."""

import sqlite3

import pytest
from harness import npbench

WRONG = {
    "idle": ("pass", "930 of 930 elements differ"),
    "percent": ("y += 2 * x; y *= 1.01", "930 of 930 elements differ"),
    "gross": ("y += 2 * x; y[17, 3] = 99.0", "y[17, 3] is 99.0, expected"),
    "nan": ("y += 2 * x; y[0, 1] = float('nan')", "y[0, 1] is nan"),
    "single": ("y[:] = (y + 2 * x).astype('float32')", "elements differ"),
    "scribbles": ("y += 2 * x; x[2, 5] = 0", "changed an input that the reference leaves alone: x[2, 5]"),
    "surplus": ("y += 2 * x; return x + 1", "returned 1 value, expected none"),
    "late": (
        "kernel.calls = getattr(kernel, 'calls', 0) + 1; y += x * (2 if kernel.calls < 3 else 3)",
        "call 3",
    ),
}


def test_wrong_updates_are_invalid_and_unranked(suite):
    suite.port()
    for name, (body, _) in WRONG.items():
        suite.port(name, f"def kernel(x, y):\n    {body}\n")
    done = suite.run()
    cells = done.cells()
    assert done.code == 1
    assert cells["default"]["status"] == "ok" and cells["default"]["speedup"] > 0
    for name, (_, reason) in WRONG.items():
        assert (cells[name]["status"], cells[name]["speedup"], cells[name]["median_s"]) == (
            "invalid",
            None,
            None,
        )
        assert reason in cells[name]["reason"], name
    validated = sqlite3.connect("npbench.db").execute(
        "SELECT DISTINCT framework, details FROM results WHERE validated"
    )
    assert set(validated) == {("numpy", "default"), ("toy", "default")}


def test_results_need_the_right_count_shape_and_dtype(suite):
    returns = {
        "": ("x + y, (x > 1.5).sum()", ""),
        "fewer": ("x + y", "returned 1 value, expected 2"),
        "none": ("None", "returned 0 values, expected 2"),
        "broadcasts": ("(x + y)[None], (x > 1.5).sum()", "result 1 has shape (1, 30, 31), expected (30, 31)"),
        "float32": ("(x + y).astype('float32'), (x > 1.5).sum()", "has dtype float32, expected float64"),
        "count": ("x + y, (x > 1.5).sum() + 1", "result 2 is"),
    }
    suite.benchmark(reference=f"def kernel(x, y):\n    return {returns[''][0]}\n", output_args=[])
    for name, (value, _) in returns.items():
        suite.port(name, f"def kernel(x, y):\n    return {value}\n")
    cells = suite.run().cells()
    assert cells.pop("default")["status"] == "ok"
    for name, cell in cells.items():
        assert cell["status"] == "invalid" and returns[name][1] in cell["reason"], cell


def test_undeclared_arrays_and_outputs_are_copied_and_compared(suite):
    suite.benchmark(array_args=[], output_args=[])
    suite.port()
    suite.port("idle", "def kernel(x, y):\n    pass\n")
    assert {name: cell["status"] for name, cell in suite.run().cells().items()} == {
        "default": "ok",
        "idle": "invalid",
    }


def test_a_returned_alias_counts_once(suite):
    suite.benchmark(reference="def kernel(x, y):\n    y += 2 * x\n    return y\n")
    suite.port("writes")
    suite.port("both", "def kernel(x, y):\n    y += 2 * x\n    return y\n")
    suite.port("returns", "def kernel(x, y):\n    return y + 2 * x\n")
    statuses = {name: cell["status"] for name, cell in suite.run().cells().items()}
    assert statuses == {"writes": "ok", "both": "ok", "returns": "invalid"}


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("x + y", "nothing to compare"),
        ("return x * float('nan')", "nothing to compare"),
        ("return 1 // 0", "axpy_numpy.py:2: ZeroDivisionError"),
    ],
)
def test_a_useless_reference_is_an_error_for_every_port(suite, body, reason):
    suite.benchmark(reference=f"def kernel(x, y):\n    {body}\n", output_args=[])
    suite.port("", f"def kernel(x, y):\n    {body}\n")
    done = suite.run()
    assert done.code == 1 and len(done.json) == 2
    assert all(cell["status"] == "error" and reason in cell["reason"] for cell in done.json)


def test_keys_and_masks_are_compared(suite):
    def returning(low, high, mask):
        value = f"{{'{low}': x.min(), '{high}': x.max()}}, numpy.ma.masked_{mask}(y, 1.5)"
        return f"import numpy\ndef kernel(x, y):\n    return {value}\n"

    suite.benchmark(reference=returning("low", "high", "less"), output_args=[])
    suite.port("right", returning("low", "high", "less"))
    suite.port("keys", returning("min", "max", "less"))
    suite.port("mask", returning("low", "high", "greater"))
    assert [cell["status"] for cell in suite.run().cells().values()] == ["invalid", "invalid", "ok"]


def test_a_result_that_is_not_computed_yet_is_not_timed(suite):
    source = """
        class Pending:
            def __init__(self, work):
                self.__array__ = work
            def is_ready(self):
                return False

        def kernel(x, y):
            return Pending(lambda *arguments, **options: x + y)
    """
    suite.benchmark(reference="def kernel(x, y):\n    return x + y\n", output_args=[])
    suite.port("", source)
    cell = suite.run().cells()["default"]
    assert cell["status"] == "error" and "before its result was computed" in cell["reason"]


def test_a_failure_of_the_check_is_not_a_pass(suite):
    source = """
        class Opaque:
            def __array__(self, *arguments, **options):
                raise RuntimeError("no way back")

        def kernel(x, y):
            return Opaque()
    """
    suite.benchmark(reference="def kernel(x, y):\n    return x + y\n", output_args=[])
    suite.port("", source)
    cell = suite.run().cells()["default"]
    assert cell["status"] == "error" and "no way back" in cell["reason"]


def test_without_validation_nothing_is_ranked(suite):
    suite.port("", "def kernel(x, y):\n    pass\n")
    done = suite.run("--no-validate")
    assert done.code == 0
    assert [(cell["status"], cell["speedup"]) for cell in done.json] == [("unchecked", None)] * 2
    assert sqlite3.connect("npbench.db").execute("SELECT max(validated) FROM results").fetchone() == (0,)


def test_a_descriptor_may_loosen_the_tolerance(suite):
    suite.benchmark(rtol=1e-3)
    suite.port("near", "def kernel(x, y):\n    y += 2.0001 * x\n")
    suite.port("far", "def kernel(x, y):\n    y += 2.1 * x\n")
    assert {name: cell["status"] for name, cell in suite.run().cells().items()} == {
        "near": "ok",
        "far": "invalid",
    }


def test_check_audits_the_benchmarks_themselves(suite):
    unseeded = (
        "import numpy as np\ndef initialize(N):\n    return np.random.default_rng().random(N), np.ones(N)\n"
    )
    flawed = {
        "undeclared": ({"output_args": []}, 'writes y, which is not declared in "output_args"'),
        "unchanged": ({"output_args": ["x", "y"]}, "the reference leaves it unchanged"),
        "constant": ({"reference": "def kernel(x, y):\n    y[:] = 1\n"}, "y is constant"),
        "infinite": ({"reference": "def kernel(x, y):\n    y[0, 0] = float('inf')\n"}, "non-finite"),
        "unseeded": ({"initialiser": unseeded}, "the input x is unseeded"),
        "faint": (
            {"reference": "def kernel(x, y):\n    y += 1e-13 * x\n"},
            "accepts a kernel that does nothing",
        ),
        "loose": ({"rtol": 0.05}, "accepts y off by 1%"),
        "normed": ({"norm_error": 5.0}, "one element grossly wrong"),
    }
    for name, (keys, _) in flawed.items():
        suite.benchmark(name, **keys)
    suite.port("idle", "def kernel(x, y):\n    pass\n")
    done = npbench("check", "--suite", suite.root, "-f", "toy", "--json")
    audits = {row["benchmark"]: row for row in done.json if row["check"] == "audit"}
    assert done.code == 1
    assert audits.pop("axpy")["status"] == "ok"
    assert audits.keys() == flawed.keys()
    for name, row in audits.items():
        assert row["status"] == "invalid" and flawed[name][1] in row["reason"], row
    assert [row["status"] for row in done.json if row["variant"] == "idle"] == ["invalid"]
