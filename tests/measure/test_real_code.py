"""Code as people have it: with objects that change, random numbers, SciPy, a command line or a package around it."""

import json

import pytest
from harness import npbench, write

from npbench.measure import watch

QUICK = ("--protocol", "smoke", "--json")
DERIVED = ("-f", "numba", "jax", "torch", "--variant", "serial", "jit", "eager", *QUICK)
MODEL = """
    from dataclasses import dataclass

    import numpy as np
    from scipy import ndimage, special

    JITTER = np.random.default_rng(3)

    @dataclass
    class Summary:
        spread: float
        kind: str

    class Model:
        def __init__(self, size, rate=0.1):
            self.tiles, self.rate, self.steps = [np.ones(size), np.arange(size + 2.0)], rate, 0

        def step(self, trades, *shapes, gain, **more):
            for at in range(len(self.tiles)):
                self.tiles[at] *= 1 + self.rate * np.random.random(len(self.tiles[at]))
            self.steps += 1
            trades["price"] += JITTER.normal(size=len(trades)) + np.random.default_rng().random()
            labels, count = ndimage.label(trades["price"] > 0.5)
            print("step", self.steps)
            value = shapes[0](special.j0(trades["price"]) * labels) * gain * more["scale"]
            return Summary(value.std(), "few" if count < 3 else "many")

    def initialize(size=9):
        trades = np.zeros(40, [("side", "i1"), ("price", "f8")])
        trades["price"] = np.random.default_rng(0).random(40)
        return {"trades": trades, "shapes": (lambda v: v**2 + size,), "gain": 2.0, "scale": 0.5}
"""
TILES = """
    import numpy as np

    def initialize():
        return {"tiles": [np.random.default_rng(at).random((3 + at, 4)) for at in range(3)]}

    def kernel(tiles):
        for at in range(len(tiles)):
            tiles[at] *= at + 2
"""


def test_a_method_with_all_of_these_is_ported_and_each_cell_says_how(home):
    write(home / "mine.py", MODEL)
    done = npbench("run", "mine.py:Model.step", *DERIVED)
    assert [(cell["status"], cell["reason"]) for cell in done.json] == [("ok", "")] * 4
    assert done.json[0]["benchmark"] == "mine.Model.step"
    assert "Random numbers: every call starts from the same ones." in done.json[0]["warnings"]
    for cell in done.cells().values():
        remarks = dict(one.split(": ", 1) for one in cell["warnings"] if ": " in one)
        assert remarks["Partly ported"].endswith("their time counts: scipy.ndimage.label.")
        assert remarks["Random numbers"].startswith("the same as the original's, inside the clock")
        assert remarks["Left out"] == "printing and the methods of the Summary that is returned."
    assert "ok, partly ported" in npbench("results").out


def test_each_call_gets_fresh_lists_and_what_is_left_in_them_is_checked(home):
    write(home / "mine.py", TILES)
    write(home / "mine_numpy_right.py", TILES)
    write(home / "mine_numpy_wrong.py", TILES.replace("at + 2", "2"))
    write(home / "mine_numpy_short.py", f"{TILES}        tiles.pop()\n")
    done = npbench("run", "mine.py", "-f", "numpy", "--repeat", 3, "--trials", 1, "--json")
    cells = done.cells("numpy")
    assert cells["default"]["status"] == cells["right"]["status"] == "ok"
    assert cells["wrong"]["reason"].startswith("value 2 in tiles[")
    assert cells["short"]["reason"].startswith("tiles is left nested as")


def test_an_invalid_cell_shows_its_time_and_is_not_ranked(home):
    write(home / "mine.py", TILES)
    write(home / "mine_numpy_wrong.py", TILES.replace("at + 2", "2"))
    wrong = npbench("run", "mine.py", "-f", "numpy", *QUICK).cells("numpy")["wrong"]
    assert (wrong["status"], wrong["median_s"], wrong["speedup"]) == ("invalid", None, None)
    assert 0 < wrong["settings"]["unranked_s"] < 1
    (row,) = (line for line in npbench("results").out.splitlines() if " wrong " in line)
    assert "s  unranked" in row


def test_a_port_that_draws_other_numbers_is_invalid_and_numba_has_the_same(home):
    source = "import numpy as np\nfrom numba import njit\n{}\ndef kernel(n=50):\n    return np.random.{}(n)\n"
    write(home / "mine.py", source.format("", "rand"))
    write(home / "mine_numba.py", source.format("@njit", "rand"))
    write(home / "mine_numba_other.py", source.format("@njit", "randn"))
    cells = npbench("run", "mine.py", "-f", "numba", "--origin", "written", *QUICK).cells()
    assert cells["default"]["status"] == "ok"
    assert cells["other"]["reason"].endswith("a port must draw the same ones in the same order")


def test_a_file_in_a_package_sees_no_command_line_and_its_helpers_count(home):
    write(home / "src/lab/__init__.py", "SCALE = 2.0")
    helper = write(home / "src/lab/tools.py", "def twice(x):\n    return 2 * x\n")
    write(home / "src/lab/models/__init__.py", "")
    source = """
        import argparse
        import numpy as np
        from lab.tools import twice
        from .. import SCALE

        parser = argparse.ArgumentParser()
        parser.add_argument("--size", type=int, default=5)
        print("size is", (size := parser.parse_args().size))

        def timed(function):
            def wrapper(*args, **keywords):
                return function(*args, **keywords)
            return wrapper

        def initialize():
            return np.arange(size) / 7

        @timed
        def kernel(x):
            return twice(x) * SCALE
    """
    write(home / "src/lab/models/mine.py", source)
    run = ("run", "src/lab/models/mine.py", "-f", "torch", "--variant", "eager", *QUICK)
    before = npbench(*run).cells()["eager"]
    helper.write_text("def twice(x):\n    return 3 * x\n")
    after = npbench(*run).cells()["eager"]
    assert before["status"] == after["status"] == "ok" and before["digest"] != after["digest"]


def test_a_file_that_needs_a_command_line_says_so(home):
    write(
        home / "mine.py",
        "import argparse\np = argparse.ArgumentParser()\np.add_argument('n')\np.parse_args()",
    )
    assert "exits as it is imported (2)" in npbench("run", "mine.py", "-f", "numpy").refusal()


def test_what_the_first_call_kept_is_told(home):
    source = """
        import functools, time
        import numpy as np

        @functools.cache
        def table():
            time.sleep(0.5)
            return np.arange(4.0)

        def initialize():
            return np.linspace(1, 2, 4)

        def kernel(x):
            return x * table()
    """
    write(home / "mine.py", source)
    done = npbench(
        "run", "mine.py", "-f", "torch", "--variant", "eager", "--repeat", 9, "--trials", 1, "--json"
    )
    assert [cell["status"] for cell in done.json] == ["ok", "ok"]
    assert any(one.startswith("the first call took") for one in done.json[0]["warnings"])


@pytest.mark.parametrize("listed", [["x", "y"], ["x", "y", "alpha"]])
def test_a_default_of_a_suites_reference_needs_no_parameter(suite, listed):
    suite.benchmark(reference="def kernel(x, y, alpha=2.0):\n    y += alpha * x\n", input_args=listed)
    assert suite.run("-b", "axpy", "--variant", "eager", framework="torch").cells()["eager"]["status"] == "ok"


def test_a_suites_run_names_each_winner_and_gives_no_mean_of_one(suite):
    suite.benchmark("other")
    suite.benchmark("third")
    suite.port()
    suite.port(benchmark="other", source="def kernel(x, y):\n    y += x\n")
    out = npbench(*(one for one in suite.arguments("-b", "axpy", "other") if one != "--json")).out
    assert "fastest for axpy: " in out and "valid  failed" in out and "geometric mean" not in out


def test_a_long_run_says_what_it_is_doing_and_what_it_has_found(suite, cli, monkeypatch):
    monkeypatch.setattr("npbench.cli.printing._LOG_EVERY_S", 0)
    monkeypatch.setattr(watch, "_TELL_EVERY_S", 1)
    suite.port(source="import time\ntime.sleep(2)\ndef kernel(x, y):\n    y += 2 * x\n")
    done = cli(*suite.arguments("-b", "axpy"))
    assert "axpy · toy/default: loading and compiling, for 1 s so far" in done.err
    assert "] axpy · toy: ok, " in done.err and json.loads(done.out)
