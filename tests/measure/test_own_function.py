"""`npbench run mine.py` and `npbench.measure`."""

import platform
import sys

import numpy as np
import pytest
from harness import call, npbench, write

import npbench as api

MINE = """
    import numpy as np
    from neighbour import SCALE

    def initialize(n=6, dtype=np.float64):
        return np.loadtxt("weights.txt"), np.arange(n, dtype=dtype)

    def kernel(weights, x, shift=1.0):
        x += shift
        return SCALE * weights.sum() * x

    def other(weights, x):
        return np.cumsum(x) / weights[0]
"""
WEIGHTS = np.array([1.0, 2.0, 3.0])


def smooth(x):
    return WEIGHTS[0] * x[:-2] + WEIGHTS[1] * x[1:-1] + WEIGHTS[2] * x[2:]


def step(x, rate):
    x[1:-1] += rate * smooth(x)


def test_a_file_needs_no_descriptor_and_no_port(home):
    write(home / "mine.py", MINE)
    write(home / "neighbour.py", "SCALE = 2.0")
    write(home / "weights.txt", "1 2 3")
    done = npbench("run", "mine.py", "-f", "numba", "--protocol", "smoke")
    assert done.code == 0 and "fastest for mine: " in done.out, done.out + done.err
    assert npbench("run", "mine.py:other", "-f", "numpy", "-r", 1, "--set", "n=9").code == 0
    table = api.results()
    assert set(table[table.framework == "numba"].origin) == {"derived"}
    assert dict(zip(table.benchmark, table.parameters, strict=True)) == {
        "mine": {"n": 6},
        "mine.other": {"n": 9},
    }
    assert not (home / "__pycache__").exists()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def kernal(x):\n    return x\n", 'has no function "kernel"; did you mean "kernal"?'),
        ("def kernel(x):\n    return x\n", 'has no function "initialize"'),
        ("def kernel(x:\n", "SyntaxError"),
        ("def initialize(n):\n    return n\ndef kernel(x):\n    return x\n", 'no default for "n"'),
    ],
)
def test_a_file_that_cannot_run_says_why(home, source, message):
    write(home / "mine.py", source)
    assert message in npbench("run", "mine.py", "-f", "numpy").refusal()


@pytest.mark.parametrize("returned", ["x", "steps, x", "steps, x, 0.1", "{'x': x}"])
def test_initialize_may_leave_out_parameters_and_defaults(home, returned):
    source = f"""
        import numpy as np
        WEIGHT = np.random.rand()
        def initialize(steps=10):
            x = np.ones(3)
            return {returned}
        def kernel(steps, x, dt=0.1):
            assert (steps, x.shape, dt) == (10, (3,), 0.1)
            return WEIGHT * x
    """
    assert list(api.run(file=write(home / "mine.py", source), frameworks="numpy", repeat=1).reason) == [""]


def test_a_function_that_does_not_repeat_itself_is_told_so_and_may_allow_it(home):
    write(home / "mine.py", "import os\ndef kernel():\n    return 1e-17 * os.getpid()\n")
    assert "does not repeat itself" in api.run(file="mine.py", frameworks="numpy", repeat=1).reason[0]
    assert npbench("run", "mine.py", "-f", "numpy", "-r", 1, "--atol", 1e-9).code == 0


def test_measure_sends_helpers_and_constants_and_leaves_the_arguments_alone(home):
    x = np.linspace(0, 1, 20) ** 2
    table = api.measure(step, x, 0.1, frameworks="jax", repeat=2)
    assert set(zip(table.benchmark, table.framework, table.status, strict=True)) == {
        ("step", "numpy", "ok"),
        ("step", "jax", "ok"),
        ("step", "jax", "unsupported"),  # the bare decorator
    }
    assert table.speedup.fillna(0).is_monotonic_decreasing
    assert (x == np.linspace(0, 1, 20) ** 2).all() and not list(home.iterdir())


def test_measure_names_the_users_own_line(home):
    def remote(x):
        return x + len(platform.system())

    reason = api.measure(remote, np.ones(3), frameworks="jax", repeat=1).reason[1]
    assert reason.startswith(f"test_own_function.py:{remote.__code__.co_firstlineno + 1}: ")


def test_measure_refuses_what_cannot_travel(home):
    source = """
        import npbench, numpy as np

        exec("def hidden(x): return x")

        def identity(x):
            return x

        for arguments in ((hidden, 1), (np.add, 1), (identity, iter(x for x in ())), (identity,)):
            try:
                npbench.measure(*arguments)
            except npbench.UsageError as error:
                print(error)
    """
    done = call(sys.executable, write(home / "notebook.py", source))
    causes = ("no source to read", "not a function in Python", "argument x cannot travel", "missing")
    assert [cause in line for cause, line in zip(causes, done.out.splitlines(), strict=True)] == [True] * 4


def stored(db="npbench.db"):
    """How many runs each benchmark's history has."""
    series = api.history(db=db)
    return dict(zip(series.benchmark, map(len, series.points), strict=True))


def own(path, factor):
    return write(path, f"def kernel():\n    return {factor}.0\n")


def test_files_of_one_name_stay_apart_and_each_keeps_its_history(home, monkeypatch):
    def run(file, folder=home):
        monkeypatch.chdir(folder)
        api.run(file=file, frameworks="numpy", repeat=1, db=home / "npbench.db")
        monkeypatch.chdir(home)

    run(own(home / "a" / "mine.py", 1))
    run(own(home / "b" / "mine.py", 2))
    run(own(home / "a" / "mine.py", 3), home / "a")
    for number, name in enumerate("cd"):  # From inside, each is just `mine.py`.
        run(own(home / name / "mine.py", number), home / name)
    assert stored() == {"a/mine": 2, "b/mine": 1, "mine": 1, "d/mine": 1}
    assert len(api.results(benchmarks="mine")) == 4 and len(api.results(benchmarks="b/mine")) == 1
    assert list(api.replay(api.pack()["archive"], db="elsewhere.db").benchmark) == ["d/mine"]
    assert stored("elsewhere.db") == {"d/mine": 1}


def test_checkouts_of_one_project_share_a_history_and_another_project_does_not(home):
    for number, name in enumerate(("project", "other")):
        own(home / name / "src" / "mine.py", number)
        commit = "git init -q && git add . && git -c user.name=a -c user.email=a@b commit -qm first"
        assert call("sh", "-c", commit, cwd=home / name).code == 0
    assert call("git", "clone", "-q", "project", "clone").code == 0
    own(home / "clone" / "src" / "mine.py", 5)
    for name in ("project", "clone", "other"):
        api.run(file=f"{name}/src/mine.py", frameworks="numpy", repeat=1)
    assert stored() == {"src/mine": 2, "other/src/mine": 1}


def test_calls_of_measure_with_other_sizes_stay_apart(home):
    for x, rate in ((np.ones(10), 0.1), (np.ones(20), 0.1), (np.zeros(10), 0.1), (np.ones(10, "f4"), 2)):
        api.measure(step, x, rate, frameworks="numpy", repeat=1, db="npbench.db")
    series = api.history()
    assert dict(zip(series.overrides, map(len, series.points), strict=True)) == {
        "x=float64[10], rate=0.1": 2,
        "x=float64[20], rate=0.1": 1,
        "x=float32[10], rate=2": 1,
    }
    assert list(api.results().benchmark) == ["step"] * 3
