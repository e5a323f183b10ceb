"""What races a user's own function: the files beside it, and each framework's bare decorator."""

import os

import pytest
from harness import npbench, write

import npbench as api
from npbench.measure import local

MINE = """
    import numpy as np

    WEIGHTS = np.array([0.25, 0.5])
    SHIFT = 1.5

    def initialize(n=50):
        return np.random.default_rng(0).normal(size=n), 0.5, 3

    def twice(x):
        return x + x

    def kernel(x, rate, k):
        return twice(x) * rate + SHIFT * WEIGHTS[1] * k

    def other(x, rate, k):
        return x - rate
"""
RIGHT = "def kernel(x, rate, k):\n    return 2 * rate * x + 0.75 * k\n"


def ports(table):
    return {(row.framework, row.variant, row.origin): row.status for row in table.itertuples()}


@pytest.fixture
def mine(home):
    write(home / "mine.py", MINE)
    return home


def test_files_beside_race_the_derived_ports(mine):
    write(mine / "mine_numba.py", f"import numba\n@numba.njit\n{RIGHT}")
    write(mine / "mine_numpy_v2.py", RIGHT)
    write(mine / "mine_numpy.py", RIGHT.replace("0.75", "0.7"))
    write(mine / "mine_notes.py", "raise SystemExit('no port')")
    table = api.run(file="mine.py", frameworks=["numpy", "numba"], variants=["[dsvr]*"], repeat=1)
    assert ports(table) == {
        ("numpy", "default", "written"): "ok",
        ("numpy", "v2", "written"): "ok",
        ("numpy", "rival", "written"): "invalid",
        ("numba", "default", "written"): "ok",
        ("numba", "serial", "derived"): "ok",
        ("numba", "decorator", "derived"): "ok",
    }
    assert table.attrs["failed"] and not table.attrs["notes"]


def test_an_old_port_and_one_of_another_function_are_noted(mine):
    write(mine / "mine_numpy_v2.py", RIGHT)
    os.utime(mine / "mine_numpy_v2.py", (0, 0))
    done = npbench("run", "mine.py", "-f", "numpy", "-r", 1)
    assert done.code == 0 and "fastest for mine: numpy" in done.out
    assert "mine_numpy_v2.py is older than mine.py" in done.err
    table = api.run(file="mine.py:other", frameworks="numpy", repeat=1)
    assert list(table.variant) == ["default"]
    assert table.attrs["notes"] == ['mine_numpy_v2.py is left out, because it has no function "other"']


def test_no_file_hides_another_or_goes_unmentioned(mine):
    write(mine / "mine_numpy.py", RIGHT.replace("0.75", "0.7"))
    write(mine / "mine_numpy_default.py", RIGHT)
    write(mine / "mine_numba.py", f"from numba import njit\n{RIGHT}")
    write(mine / "mine_onnxruntime.py", RIGHT)
    table = api.check(file="mine.py", frameworks=["numpy", "numba"], origin="written").query(
        "check == 'port'"
    )
    assert ports(table) == {
        ("numpy", "default", "written"): "ok",
        ("numpy", "numpy_default", "written"): "ok",
        ("numpy", "rival", "written"): "invalid",
        ("numba", "default", "written"): "error",
    }
    assert "mine_numba.py compiles nothing with Numba" in table.reason.iloc[-1]
    (note,) = table.attrs["notes"]
    assert note.startswith("mine_onnxruntime.py is left out") and " onnx," in note


def test_a_port_beside_is_packed_and_replayed(mine):
    write(mine / "mine_numpy_v2.py", RIGHT)
    api.run(file="mine.py", frameworks="numpy", repeat=1)
    archive = api.pack()["archive"]
    for file in mine.glob("mine*.py"):
        file.unlink()
    api.replay(archive, db="again.db")
    assert ports(api.results(db="again.db")) == ports(api.results()) != {}
    assert set(api.results(db="again.db").variant) == {"default", "v2"}


@pytest.mark.parametrize(
    "framework",
    [
        "numba",
        "jax",
        *(pytest.param(name, marks=pytest.mark.services) for name in ("torch", "dace_cpu", "pythran")),
    ],
)
def test_each_decorator_takes_helpers_and_constants(mine, framework):
    table = api.check(file="mine.py", frameworks=framework, variants="decorator", compile_timeout=3000)
    assert ports(table)[framework, "decorator", "derived"] == "ok", list(table.reason)


def test_a_decorator_that_fails_is_shown_and_fails_nothing(home):
    source = """
        import numpy as np

        def initialize():
            return np.arange(9, dtype=np.int32), 3

        def kernel(x, k):
            x[0] = 1
            return x * k
    """
    write(home / "mine.py", source)
    api.run(file="mine.py", frameworks=["numba", "jax"], origin="written", repeat=1, label="before")
    done = npbench("run", "mine.py", "-f", "numba", "jax", "-r", 1)
    assert done.code == 0, done.out
    assert "numba/decorator: invalid: result has dtype int64, expected int32" in done.out
    assert "jax/decorator: unsupported: the function changes its argument x" in done.out
    assert list(api.list_runs().failed) == [0, 0]
    assert "failed" not in set(api.compare("before", "last").verdict)


@pytest.mark.services
def test_a_decorator_that_unrolls_for_ever_is_given_up(home, monkeypatch):
    source = """
        def initialize():
            return 0.5, 300_000

        def kernel(x, steps):
            for _ in range(steps):
                x = 0.5 * x + 1.0
            return x
    """
    write(home / "mine.py", source)
    monkeypatch.setattr(local, "DECORATOR_S", 1)
    table = api.run(file="mine.py", frameworks="jax", variants="decorator", repeat=1, compile_timeout=80)
    (cell,) = table.query("framework == 'jax'").itertuples()
    assert cell.status == "unsupported" and "killed after 8 s" in cell.reason and not table.attrs["failed"]


def test_a_suite_gets_the_decorator_only_by_name(home):
    def variants(**options):
        return set(api.check("jacobi_1d", "jax", **options).query("framework == 'jax'").variant)

    assert "decorator" not in variants(origin="all")
    assert variants(variants="decorator") == {"decorator"}
