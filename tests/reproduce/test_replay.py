"""Replaying a stored run: the same cells in the same order, what differs, and what that means."""

import shutil
import sqlite3

import pytest
from harness import write
from replays import WRONG, command, edit_run, measure, turns

import npbench

SLOW = """
    import time

    def kernel(x, y):
        time.sleep(0.02)
        y += 2 * x
"""


def verdicts(table):
    return {(row.benchmark, row.framework, row.variant): row.verdict for row in table.itertuples()}


def without(*keys):
    return lambda values: {key: value for key, value in values.items() if key not in keys}


def differences(table):
    return {(one["kind"], one["name"]): (one["then"], one["now"]) for one in table.attrs["differences"]}


def test_the_same_cells_come_in_the_same_order_whatever_was_added_or_has_vanished(suite, monkeypatch):
    for variant in "abc":
        suite.port(variant)
    suite.benchmark("gone")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    run = measure(suite, frameworks="toy*", trials=2)

    (suite.kernels / "axpy" / "axpy_toy_b.py").unlink()
    (suite.root / "bench_info" / "gone.json").unlink()
    suite.port("added")
    suite.benchmark("added")
    suite.framework("toy2", postfix="toy")
    monkeypatch.delenv("OMP_NUM_THREADS")
    table = npbench.replay(run)

    kept = [turn for turn in turns(run) if turn[0] == "axpy" and turn[2] != "b"]
    assert turns(table.attrs["run"]) == kept and len(kept) == 6
    assert {name for name, verdict in verdicts(table).items() if verdict == "failed"} == {
        ("axpy", "toy", "b"),
        ("gone", "numpy", "default"),
    }
    assert table.attrs["failed"]
    found = differences(table)
    assert found["variable", "OMP_NUM_THREADS"] == ("1", None)
    assert found["source", "lab/benchmarks/axpy/axpy_toy_b.py"][1] is None
    assert ("benchmark", "gone") in found
    seeds = {plan["seed"] for plan in npbench.list_runs().plan}
    assert len(seeds) == 1


def test_a_slower_helper_is_named_and_fails_the_replay(suite, capsys):
    helper = write(suite.kernels / "shared" / "maths.py", "def kernel(x, y):\n    y += 2 * x\n")
    suite.port(source="from npbench.benchmarks.shared.maths import kernel\n")
    measure(suite, trials=3, repeat=20, label="before")
    assert "nothing has changed" in command(capsys, "replay", "before", "--dry-run").out
    assert len(npbench.list_runs()) == 1

    write(helper, SLOW)
    done = command(capsys, "replay", "before", "--json")
    assert "source lab/benchmarks/shared/maths.py: changed" in done.err
    assert (done.code, done.cells()["default"]["verdict"]) == (1, "slower")


def test_a_port_written_since_does_not_replace_the_derived_one_nor_a_new_preset_the_old(suite):
    suite.framework(array_module="numpy")
    run = measure(suite)
    suite.port(source=WRONG)
    suite.benchmark(parameters={"S": {"N": 5}})
    cells = npbench.results(npbench.replay(run).attrs["run"])
    assert set(cells.status) == {"ok"} and set(cells.overrides) == {"N=30"}
    assert list(cells.query("framework == 'toy'").origin) == ["derived"]


def test_on_other_hardware_only_a_wrong_answer_is_a_regression(suite):
    suite.port()
    suite.port("fragile")
    run = measure(suite, trials=2)
    with sqlite3.connect("npbench.db") as db:
        db.execute("UPDATE trials SET median_s = median_s / 1000")
    edit_run("hardware", lambda hardware: hardware | {"cpu": "Abacus"})
    suite.port("fragile", WRONG)

    table = npbench.replay(run).set_index(["framework", "variant"])
    assert differences(table)["machine", "cpu"][0] == "Abacus"
    assert table.verdict["toy", "fragile"] == "failed"
    assert (table.verdict["toy", "default"], table.verdict["numpy", "default"]) == ("inconclusive",) * 2
    assert table.ratio["toy", "default"] > 50 and "speedup" in table.note["toy", "default"]
    assert "2 of 3 cells kept the status that they had in the original run" in table.attrs["notes"]


def test_a_sweep_of_a_script_with_latency_replays(home):
    script = write(
        home / "mine.py",
        "import numpy\n\ndef initialize(N):\n    return numpy.ones(N)\n\ndef f(x):\n    return x * 2\n",
    )
    run = npbench.run(
        frameworks="numpy", file="mine.py:f", parameters={"N": [7, 3]}, latency=True, repeat=50
    ).attrs["run"]
    cells = npbench.results(npbench.replay(run).attrs["run"]).sort_values("time")
    assert [(cell.parameters, cell.mode, cell.samples) for cell in cells.itertuples()] == [
        ({"N": 7}, "latency", 50),
        ({"N": 3}, "latency", 50),
    ]
    script.unlink()
    with pytest.raises(npbench.UsageError, match="mine.py:f no longer exists"):
        npbench.replay(run)


def test_a_moved_suite_is_named_with_the_suite_flag(suite, tmp_path, capsys):
    suite.port()
    measure(suite)
    shutil.move(suite.root, tmp_path / "elsewhere")
    assert "--suite" in command(capsys, "replay", "last").refusal()
    table = npbench.replay(suites=tmp_path / "elsewhere")
    assert len(table) == 2 and not table.attrs["failed"]
    assert not [name for kind, name in differences(table) if kind == "source"]


def test_a_run_from_before_sources_were_recorded_resumes_and_replays(suite, capsys):
    suite.port()
    run = measure(suite)
    edit_run("plan", without("home", "frameworks", "sources", "harness", "trace"))
    edit_run("environment", without("variables", "unindexed", "interpreters"))
    assert measure(suite, resume=True) == run
    assert "pack the replay" in command(capsys, "pack", run).refusal()
    suite.port(source=WRONG)
    table = npbench.replay(run)
    assert list(differences(table)) == [("source", "axpy · toy")]
    assert verdicts(table)["axpy", "toy", "default"] == "failed"


def test_a_damaged_row_is_refused(suite, capsys):
    measure(suite, frameworks="numpy")
    edit_run("environment", without("packages"))
    assert "is damaged" in command(capsys, "replay", "last").refusal()


def test_a_run_that_npbench_measured_is_refused(home, capsys):
    with sqlite3.connect("npbench.db") as db:
        db.execute("""
            CREATE TABLE results AS SELECT 1 id, 1700000000 timestamp, 'gemm' benchmark, '' kind, 'x' domain,
                '' dwarf, 'S' preset, 'main' mode, 'numpy' framework, '1' version, 'default' details,
                1 validated, 0.1 time
        """)
    for name in ("replay", "pack"):
        assert "imported from NPBench" in command(capsys, name, "last").refusal()


def test_only_variables_that_affect_speed_are_recorded(suite, home, monkeypatch):
    monkeypatch.setenv("MY_SERVICE", "hunter2-plain")
    monkeypatch.setenv("DACE_compiler_token", "hunter2-named")
    monkeypatch.setenv(
        "CFLAGS", "-O2 -DAPI_KEY=hunter2-flag https://me:hunter2-url@example.invalid/a?sig=hunter2&v=1"
    )
    measure(suite, frameworks="numpy")
    (environment,) = npbench.list_runs().environment
    assert (
        environment["variables"]["CFLAGS"]
        == "-O2 -DAPI_KEY=REDACTED https://example.invalid/a?sig=REDACTED&v=1"
    )
    assert b"hunter2" not in (home / "npbench.db").read_bytes()
