"""`npbench history`, on made-up timings in a real database, and on real runs."""

import json

import pytest
from harness import call
from stored import Stored

import npbench
from npbench.cli import main
from npbench.results.store import pending, rows


def fill(db, *times, framework="numba", first=0, environment=(), **fields):
    """A run for each time or status, at the commits c0, c1 and so on."""
    for number, time in enumerate(times, first):
        db.run("host", environment=environment, git_commit=f"c{number}").cell(framework, time, **fields)


def only_series():
    (series,) = npbench.history().to_dict("records")
    return series


def kinds():
    return [(one["kind"], one["commits"]) for one in only_series()["regressions"]]


def test_an_upgrade_stays_in_its_series_and_is_named_as_the_cause(home, capsys):
    with Stored() as db:
        for first, time, version, llvm in ((0, 0.01, "0.60", "0.43"), (6, 0.015, "0.61", "0.44")):
            packages = {"numba": version, "llvmlite": llvm, "scipy": "1.13"}
            software = {"packages": packages, "host": f"runner-{first}"}
            fill(db, *[time] * 6, first=first, environment=software, version=version, variant="parallel")
    series = only_series()
    assert series["name"] == "gemm [S] numba/parallel, 2 threads @ host (x86-64)"
    assert [(point["commit"], point["version"]) for point in series["points"][5:7]] == [
        ("c5", "0.60"),
        ("c6", "0.61"),
    ]
    (found,) = series["regressions"]
    assert (found["kind"], found["commits"], found["ratio"]) == ("slower", "c5..c6", pytest.approx(1.5))
    assert found["changes"] == ["numba 0.60 → 0.61", "llvmlite 0.43 → 0.44"]

    assert main(["history"]) == 0
    printed = capsys.readouterr().out
    for text in (series["name"], "1 open regression", "1.50× at c5..c6", "llvmlite 0.43 → 0.44", "▁▁▁█"):
        assert text in printed
    assert main(["history", "--points"]) == 0
    assert set(db.runs) <= set(capsys.readouterr().out.split())
    assert main(["history", "--json", "--check"]) == 1
    assert json.loads(capsys.readouterr().out) == [series]


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        ([1] * 6 + [2], [("pending", "c5..c6")]),
        ([1] * 6 + [2] * 5 + [1], [("slower", "c5..c6")]),
        ([1] * 6 + [2] * 5 + [1] * 2, []),
        ([1] * 6 + [2] * 5 + [1] * 5 + [2] * 3, [("slower", "c15..c16")]),
        ([1] * 6 + [3] * 5 + [2] * 5, [("slower", "c5..c6")]),
        ([2] * 6 + [1] * 6, []),
        ([1] * 6 + ["error"] + [2] * 3, [("slower", "c5..c7")]),
        ([1, 1, "invalid", "timeout"], [("failing", "c1..c2")]),
        ([1, "invalid", 1], []),
    ],
)
def test_a_regression_is_open_until_it_is_undone(home, times, expected):
    with Stored() as db:
        fill(db, *times)
    assert kinds() == expected
    assert main(["history", "--check"]) == any(kind != "pending" for kind, _ in expected)


@pytest.mark.parametrize("other", [{"digest": "d2"}, {"parameters": {"N": 200}}])
def test_other_work_is_never_a_step(home, other):
    with Stored() as db:
        fill(db, *[1] * 5)
        fill(db, *[4] * 5, **other)
        fill(db, 1)
    series = only_series()
    assert [point["work"] for point in series["points"]] == [0] * 5 + [1] * 5 + [0]
    assert series["steps"] == series["regressions"] == []


def test_a_framework_that_cannot_load_fails_each_of_its_series(home):
    with Stored() as db:
        db.run().cell("numba", 1, variant="a").cell("numba", 1, variant="b").cell("jax", "unsupported")
        db.run().cell("numba", "unavailable", variant="", origin="", version="")
    found = npbench.history()
    assert list(found.variant) == ["a", "b"]
    assert [one["reason"] for listed in found.regressions for one in listed] == ["unavailable: why"] * 2


def test_series_are_never_pooled_and_keep_their_names(home):
    others = [{"threads": 1}, {"preset": "M"}, {"overrides": "N=5"}, {"mode": "latency"}]
    others += [{"origin": "derived"}, {"suite": "other"}]
    with Stored() as db:
        db.run().cell("numba", 1)
    name = only_series()["name"]
    with Stored(start=db.now) as db:
        db.run("elsewhere").cell("numba", 9).run().cell("numba", 9, mode="traced")
        for other in others:
            db.cell("numba", 9, **other)
    found = npbench.history()
    assert len(set(found.name)) == len(others) + 2
    assert [len(points) for points in found.points] == [1] * len(found)
    assert list(found[found.median_s == 1].name) == [name]
    assert list(npbench.history(threads=1).name) == ["gemm [S] numba, 1 thread @ m (x86-64)"]


def test_the_last_point_is_the_cell_that_results_shows(home):
    with Stored() as db:
        db.run().suite(count=3).cell("toy", 1, 2)
        db.run().suite(count=3, seed=1).cell("toy", 1, "timeout")
    columns = ["benchmark", "framework", "variant", "status", "median_s"]
    found = npbench.history()[columns]
    assert len(found.merge(npbench.results()[columns])) == len(found) > 30


def test_a_frameworks_own_interpreter_and_the_variables_are_its_environment(home):
    with Stored() as db:
        for number, time in enumerate((1, "error")):
            own = {"numba": {"python": "3.12", "packages": {"llvmlite": f"0.4{number}"}}}
            software = {"interpreters": own, "packages": {"scipy": f"1.{number}"}}
            fill(db, time, environment=software | {"variables": {"NUMBA_OPT": "0"} if number else {}})
    assert set(only_series()["regressions"][0]["changes"]) == {"llvmlite 0.40 → 0.41", "NUMBA_OPT none → 0"}


def test_rows_that_wait_beside_a_locked_file_are_included(home):
    with Stored() as db:
        fill(db, 1, 1)
    late = Stored(start=db.now)
    fill(late, "crashed", first=2)
    pending.add(home / "npbench.db.pending", rows.joined(*late.batches))
    assert kinds() == [("failing", "c1..c2")]


def test_unvalidated_times_make_no_step(home):
    with Stored() as db:
        fill(db, *[1] * 5)
        fill(db, *[9] * 5, status="unchecked")
    assert (len(only_series()["points"]), only_series()["steps"]) == (10, [])


def test_empty_databases_and_wrong_names_get_a_message(home, capsys):
    assert main(["history"]) == 2
    with Stored():
        pass
    assert main(["history"]) == 0
    assert "no history" in capsys.readouterr().out
    with Stored() as db:
        fill(db, 1)
    for flags, told in [("--machine hots", '"host"'), ("-b gem", '"gemm"'), ("--threshold 0", "threshold")]:
        assert main(["history", *flags.split()]) == 2
        assert told in capsys.readouterr().err


def test_a_real_commit_that_breaks_a_port_is_named(suite):
    git = ("git", "-C", suite.root, "-c", "user.name=tests", "-c", "user.email=tests@example.invalid")
    commits = []
    for source in ("def kernel(x, y):\n    y += 2 * x\n", "def kernel(x, y):\n    y += 3 * x\n"):
        suite.port("", source)
        for step in (["init"], ["add", "."], ["commit", "-m", "port"]):
            assert call(*git, *step).code == 0
        commits.append(call(*git, "rev-parse", "HEAD").out.strip())
        npbench.run(frameworks="toy", suites=suite.root, protocol="smoke")
    ((found,),) = npbench.history(frameworks="toy").regressions
    assert (found["kind"], found["base_commit"], found["commit"]) == ("failing", *commits)
    assert found["changes"] == ["the port changed"]
