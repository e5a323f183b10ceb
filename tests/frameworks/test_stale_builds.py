"""A cached build is the one that `--cold` would make, and a compiler that is switched off gives no time."""

import importlib.util
import os
import shutil
import sys
from pathlib import Path

import pytest
from harness import call, write

from npbench.frameworks.build_keys import Builder

# The reference adds 2 * x. A port whose factor has changed is `invalid`, unless its old build is run.
HELPERS = """
    import os

    import numba
    import numpy as np
    from numba.extending import overload, register_jitable

    FROM_FILE = int(np.loadtxt(os.path.join(os.path.dirname(__file__), "number.txt")))

    def overloaded():
        pass

    @overload(overloaded)
    def _():
        return lambda: 1

    @register_jitable
    def jitable():
        return 1

    @numba.njit("int64()", cache=True)
    def kept_by_numba():
        return FROM_FILE
"""
NUMBA_PORT = """
    import sys

    import numba

    sys.path.insert(0, {outside!r})
    import helpers
    from constants import PASSES

    @numba.njit(cache=True)
    def kernel(x, y):
        y[0, 0] += 2 * x[0, 0] * (PASSES * helpers.overloaded() * helpers.jitable() * helpers.kept_by_numba() - 1)
        for i in range(x.shape[0]):
            for j in range(x.shape[1]):
                y[i, j] += 2 * x[i, j]
"""
LATE_PORT = """
    import sys

    sys.path.insert(0, {outside!r})

    def kernel(x, y):
        from late import factor

        y += factor() * x
"""
DACE_PORT = """
    import sys

    import dace

    sys.path.insert(0, {outside!r})
    from constants import PASSES

    M, N = dace.symbol("M"), dace.symbol("N")

    @dace.program
    def kernel(x: dace.float64[M, N], y: dace.float64[M, N]):
        y += 2 * PASSES * x
"""
# Prints the key for the sources of `port`, in the folder that it is given.
SOURCES = """
import sys
sys.path.insert(0, sys.argv[1])
from npbench.frameworks.build_keys import Builder
import port
print(Builder(()).sources())
"""


@pytest.fixture
def outside(tmp_path):
    return write(tmp_path / "outside" / "constants.py", "PASSES = 1").parent


def outcome(suite, framework, variant="default", *more, **variables):
    arguments = ("-b", "axpy", "--variant", variant, *more)
    cell = suite.run(*arguments, framework=framework, env=os.environ | variables).cells()[variant]
    return cell["status"], cell["cache"]


def test_every_ingredient_of_a_builder_is_in_its_key(tmp_path, monkeypatch):
    def key():
        return Builder(("shiny",), ("SHINY_",), (str(tmp_path / "shinyrc"),), (str(tmp_path / "cc"),)).key

    write(tmp_path / "old" / "shiny" / "__init__.py", "__version__ = '1'")
    monkeypatch.syspath_prepend(tmp_path / "old")
    changes = [
        lambda: write(tmp_path / "old" / "shiny" / "passes" / "fuse.py", "edited in place"),
        lambda: monkeypatch.syspath_prepend(shutil.copytree(tmp_path / "old", tmp_path / "new")),
        lambda: monkeypatch.setenv("SHINY_OPT", "0"),
        lambda: write(tmp_path / "shinyrc", "debug"),
        lambda: write(tmp_path / "cc", "#!/bin/sh").chmod(0o755),
    ]
    keys = [key()]
    for change in changes:
        change()
        keys.append(key())
    assert len(set(keys)) == len(keys)
    monkeypatch.setenv("SSH_TTY", "/dev/pts/9")
    write(tmp_path / "new" / "shiny" / "__pycache__" / "fuse.pyc", "")
    assert key() == keys[-1]


def test_values_count_wherever_they_came_from_and_addresses_do_not(tmp_path):
    port = """
        import dataclasses, pathlib, threading
        import numpy as np
        import library

        NUMBERS = [int(word) for word in pathlib.Path(__file__).with_name("numbers").read_text().split()]

        @dataclasses.dataclass(repr=False)
        class Options:
            passes: int

        def make(factor):
            return lambda x: factor * x

        TABLE, OPTIONS, SCALE = np.full(5000, 1), Options(NUMBERS[1]), make(NUMBERS[2])
        TABLE[2500] = NUMBERS[0]
        library.LIMIT = NUMBERS[3]
        LOCK, NAMES, CHAIN = threading.Lock(), {"a", "b", "c", "d"}, None
        for _ in range(5000):
            CHAIN = [CHAIN]
        del NUMBERS
    """
    write(tmp_path / "port.py", port)
    library = write(tmp_path / "site-packages" / "library.py", "LIMIT = 0")

    def key(numbers, **variables):
        write(tmp_path / "numbers", numbers)
        environment = os.environ | {"PYTHONPATH": str(library.parent)} | variables
        done = call(sys.executable, "-B", "-c", SOURCES, tmp_path, env=environment)
        assert done.code == 0, done.err
        return done.out

    keys = [key(numbers) for numbers in ("1 1 1 1", "2 1 1 1", "1 2 1 1", "1 1 2 1", "1 1 1 2")]
    assert key("1 1 1 1") == keys[0]
    library.write_text("LIMIT = 0  # another release")
    keys.append(key("1 1 1 1"))
    assert len(set(keys)) == len(keys)


def test_numba_compiles_once_until_a_value_changes_and_writes_nothing_beside_the_sources(suite, outside):
    pytest.importorskip("numba")
    write(outside / "helpers.py", HELPERS)
    number = write(outside / "number.txt", "1")
    suite.port("", NUMBA_PORT.format(outside=str(outside)), postfix="numba")
    assert outcome(suite, "numba") == ("ok", "cold")
    assert outcome(suite, "numba") == ("ok", "warm")
    number.write_text("2")
    assert outcome(suite, "numba") == ("invalid", "cold")
    assert not [*suite.root.rglob("__pycache__"), *outside.rglob("__pycache__")]


@pytest.mark.services
def test_numba_rebuilds_for_each_kind_of_helper_and_for_its_flags(suite, outside):
    pytest.importorskip("numba")
    helpers = write(outside / "helpers.py", HELPERS)
    write(outside / "number.txt", "1")
    suite.port("", NUMBA_PORT.format(outside=str(outside)), postfix="numba")
    assert outcome(suite, "numba") == ("ok", "cold")
    for file, old in [
        (outside / "constants.py", "PASSES = 1"),
        (helpers, "lambda: 1"),
        (helpers, "return 1"),
    ]:
        text = file.read_text()
        file.write_text(text.replace(old, f"{old}0"))
        assert outcome(suite, "numba") == ("invalid", "cold"), old
        file.write_text(text)
    assert outcome(suite, "numba") == ("ok", "warm")
    assert outcome(suite, "numba", NUMBA_OPT="0") == ("ok", "cold")

    suite.port("late", LATE_PORT.format(outside=str(outside)), postfix="numba")
    late = "import numba\nfrom constants import PASSES\n@numba.njit(cache=True)\ndef factor():\n    return 2 * PASSES"
    write(outside / "late.py", late)
    assert outcome(suite, "numba", "late")[0] == "ok"
    write(outside / "constants.py", "PASSES = 50")
    assert outcome(suite, "numba", "late")[0] == "invalid"


@pytest.mark.services
def test_dace_rebuilds_for_its_settings_and_for_helpers_outside_the_suite(suite, outside, home):
    pytest.importorskip("dace")
    suite.port("", DACE_PORT.format(outside=str(outside)), postfix="dace")
    settings = write(home / ".dace.conf", "compiler:\n  build_type: Debug\n")
    assert outcome(suite, "dace_cpu", HOME=str(home)) == ("ok", "cold")
    settings.unlink()
    assert outcome(suite, "dace_cpu", HOME=str(home)) == ("ok", "cold")
    assert outcome(suite, "dace_cpu", HOME=str(home)) == ("ok", "warm")
    write(outside / "constants.py", "PASSES = 50")
    assert outcome(suite, "dace_cpu", HOME=str(home)) == ("invalid", "cold")


@pytest.mark.services
def test_pythran_rebuilds_for_its_settings_and_for_helpers_in_other_folders(suite, home):
    pytest.importorskip("pythran")
    port = """
        from ..common import factor

        #pythran export kernel(float64[:, :], float64[:, :])
        def kernel(x, y):
            y += factor() * x
    """
    suite.port("own", port, postfix="pythran")
    write(suite.kernels / "common.py", "def factor():\n    return 2")
    assert outcome(suite, "pythran", "own") == ("ok", "cold")
    assert outcome(suite, "pythran", "own") == ("ok", "warm")
    write(home / ".pythranrc", "[pythran]\noptimizations =\n")
    assert outcome(suite, "pythran", "own", XDG_CONFIG_HOME=str(home)) == ("ok", "cold")
    write(suite.kernels / "common.py", "def factor():\n    return 3")
    assert outcome(suite, "pythran", "own") == ("invalid", "cold")


@pytest.mark.services
@pytest.mark.parametrize(("framework", "variant"), [("numba", "serial"), ("jax", "jit")])
def test_two_builds_of_one_version_share_no_compiled_code(suite, home, framework, variant):
    pytest.importorskip(framework)
    variables = {"NPBENCH_CACHE": str(home / "cache")}
    installed = Path(importlib.util.find_spec(framework).origin).parent
    shutil.copytree(installed, home / "other" / framework, ignore=shutil.ignore_patterns("tests"))
    assert outcome(suite, framework, variant, **variables) == ("ok", "cold")
    assert outcome(suite, framework, variant, **variables, PYTHONPATH=str(home / "other")) == ("ok", "cold")
    assert outcome(suite, framework, variant, **variables) == ("ok", "warm")


@pytest.mark.services
def test_torch_compiles_again_for_another_number_of_threads(suite, home):
    pytest.importorskip("torch")
    variables = {"NPBENCH_CACHE": str(home / "cache"), "TORCHINDUCTOR_VEC_ISA_OK": "1"}
    for threads in (1, 2):
        assert outcome(suite, "torch", "compile", "--threads", threads, **variables) == ("ok", "cold")
        assert any(home.glob(f"cache/torch/*/*/threads-{threads}/**/*.main.so"))


@pytest.mark.parametrize(
    ("framework", "switch", "decorator"),
    [
        ("numba", "NUMBA_DISABLE_JIT", "numba.njit"),
        ("jax", "JAX_DISABLE_JIT", "jax.jit"),
        pytest.param("torch", "TORCHDYNAMO_DISABLE", "torch.compile", marks=pytest.mark.services),
    ],
)
def test_a_compiler_that_is_switched_off_gives_no_time(suite, framework, switch, decorator):
    pytest.importorskip(framework)
    suite.port(
        "", f"import {framework}\n@{decorator}\ndef kernel(x, y):\n    y += 2 * x\n", postfix=framework
    )
    (cell,) = suite.run("-b", "axpy", framework=framework, env=os.environ | {switch: "1"}).cells().values()
    assert cell["status"] == "unavailable" and f"{switch} is set" in cell["reason"]
