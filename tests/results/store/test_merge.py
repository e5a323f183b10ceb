"""`npbench merge`."""

import shutil

import pytest
from npbench_files import ask, files, invoke
from stored import Stored

import npbench
from npbench.cli import main

DB = "npbench.db"


@pytest.fixture
def two(home):
    for name, seconds in (("slow", 0.1), ("fast", 0.01)):
        with Stored(f"{name}.db") as db:
            db.run(machine=name).cell("numpy", seconds, sources={"d1": "def kernel(): ..."})
            db.cell("numba", 0.01, 0.01)


def speedups():
    return sorted(npbench.results().query("framework == 'numba'").speedup.fillna(0).round(6))


def dump(path):
    return [
        ask(path, f"SELECT * FROM {name}")
        for name in ("runs", "cells", "trials", "sources", "results", "lcounts")
    ]


def test_machines_stay_apart_and_merging_twice_adds_nothing(two, home, capsys):
    invoke("old.db", 0, "numpy", 0.3)
    invoke("old.db", 1, "numba", 0.1)
    inputs = files(home)
    added = npbench.merge(["slow.db", "fast.db", "old.db"])
    assert added.values.tolist() == [["slow.db", 1, 2, 3], ["fast.db", 1, 2, 3], ["old.db", 2, 2, 2]]
    assert speedups() == [1, 3, 10] and not added.attrs["notes"]
    once = dump(DB)
    assert len(once[3]) == 1 and len(once[4]) == 2 * 15 + 6
    shutil.copy(DB, "copy.db")
    assert main(["merge", "old.db", "slow.db", "copy.db", DB]) == 0
    assert "nothing new" in capsys.readouterr().out and dump(DB) == once
    assert inputs.items() <= files(home).items()


def test_a_file_of_npbenchs_is_known_again_after_it_has_grown_or_been_migrated(home):
    invoke("old.db", 0, "numba", 0.1)
    npbench.merge("old.db")
    invoke("old.db", 1, "numpy", 0.3)
    npbench.merge(DB, db="old.db")
    assert npbench.merge(["old.db", "old.db.bak"]).cells.tolist() == [1, 0]
    assert speedups() == [3] and ask(DB, "SELECT count(*) FROM results") == [(6,)]


def test_different_files_of_npbenchs_are_different_machines(home):
    invoke("a.db", 0, "numpy", 0.3)
    invoke("b.db", 0, "numba", 0.1)
    shutil.copy("a.db", "a2.db")
    invoke("a.db", 1, "numba", 0.15)
    invoke("a2.db", 1, "numba", 0.001)  # the copy, taken elsewhere
    for _ in range(2):
        npbench.merge(["a.db", "b.db", "a2.db"])
        assert speedups() == [0, 0, 2] and npbench.results().machine.nunique() == 3


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ("PRAGMA user_version = 99", "newer npbench"),
        ("DELETE FROM runs", "some cells belong to rows that it lacks"),
        ("UPDATE cells SET parameters = '{'", "not JSON"),
        ("DROP TABLE _sqlite_migrations", "fast.db"),
    ],
)
def test_one_bad_input_stops_them_all(two, home, damage, cause):
    ask("fast.db", damage)
    with pytest.raises(npbench.UsageError, match=cause):
        npbench.merge(["slow.db", "fast.db"])
    with pytest.raises(npbench.UsageError, match="absent.db: no such database"):
        npbench.merge(["slow.db", "absent.db"])
    assert not (home / DB).exists()


def test_a_failure_half_way_adds_nothing(two):
    with Stored() as db:
        db.run()
    ask(
        DB,
        "CREATE TRIGGER full BEFORE INSERT ON runs WHEN NEW.machine = 'fast' BEGIN SELECT RAISE(FAIL, 'full'); END",
    )
    before = dump(DB)
    with pytest.raises(npbench.UsageError, match="npbench.db: full"):
        npbench.merge(["slow.db", "fast.db"])
    assert dump(DB) == before


def test_one_name_for_different_hardware_gets_a_note(home):
    for name, cpu in (("a", "Old CPU"), ("b", "New CPU")):
        with Stored(f"{name}.db") as db:
            db.run(machine="ci", hardware={"cpu": cpu}).cell("numpy", 0.1)
    (note,) = npbench.merge(["a.db", "b.db"]).attrs["notes"]
    assert '"ci"' in note and "Old CPU" in note and "New CPU" in note
