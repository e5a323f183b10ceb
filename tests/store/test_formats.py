"""Files of earlier formats, damaged ones, and what opening one costs."""

import shutil
import sqlite3
import sys
from pathlib import Path

import pytest
from harness import call, write
from npbench_files import ask, files
from stored import Stored

import npbench
from npbench.store import formats
from npbench.store.database import Store
from npbench.store.migrations import MIGRATIONS

HERE = Path(__file__).parent


@pytest.fixture
def first_format(home):
    with sqlite3.connect("npbench.db") as db:
        db.executescript((HERE / "format1.sql").read_text())
    (home / "npbench.db.pending").mkdir()
    shutil.copy(HERE / "format1.pending.json", home / "npbench.db.pending")


def speedups(**choices):
    return dict(npbench.results(**choices)[["framework", "speedup"]].round(6).values)


def test_the_first_format_is_read_whole_and_left_as_it_is(first_format, home):
    before = files(home)
    assert speedups() == speedups(run="old") == {"numpy": 1, "jax": 2, "numba": 4}
    assert files(home) == before


def test_writing_migrates_the_first_format_and_moves_its_waiting_rows_in(first_format, home):
    with Stored() as db:
        db.run(machine="other").cell("numpy", 0.01)
    assert list(files(home)) == ["npbench.db"]
    assert ask("npbench.db", "PRAGMA user_version") == [(formats.VERSION,)]
    assert speedups(run="old") == {"numpy": 1, "jax": 2, "numba": 4}
    assert ask("npbench.db", "SELECT count(*) FROM results") == [(14,)]


def test_the_first_format_merges_with_its_waiting_rows(first_format):
    npbench.merge("npbench.db", db="all.db")
    assert speedups(db="all.db") == {"numpy": 1, "jax": 2, "numba": 4}


def test_the_version_counts_the_migrations():
    from sqlite_utils import Database

    assert len(MIGRATIONS.pending(Database(memory=True))) == formats.VERSION


def test_an_empty_file_is_an_empty_database_and_stays_empty(home):
    (home / "npbench.db").touch()
    assert npbench.results().empty and npbench.list_runs().empty
    assert files(home) == {"npbench.db": b""}


def test_a_current_file_is_written_without_sqlite_utils(first_format):
    with Store("npbench.db", write=True):
        pass
    source = """if True:
        import sys
        from npbench.store.database import Store
        with Store("npbench.db", write=True) as store:
            store.begin_run({"id": "new", "started": 1.0})
            print(len(store.read()["cells"]), len(store.runs()), {"sqlite_utils", "pandas"} & set(sys.modules))
    """
    assert call(sys.executable, "-c", source).out == "3 2 set()\n"


def test_what_a_run_asks_of_the_file_does_not_grow_with_other_benchmarks(home):
    def steps():
        counted = []
        with Store("npbench.db", write=True) as store:
            store.connection.set_progress_handler(lambda: counted.append(1), 1)
            store.read(run="new")
            store.begin_run({"id": f"new{len(db.runs)}", "started": 1.0})
            found = store.newest_valid("m", "2.4.6", benchmark="gemm", framework="numpy", variant="default")
            assert [trial["median_s"] for trial in found["trials"]] == [0.02]
        return len(counted)

    with Stored() as db:
        for trial in (0.01, 0.02, "error"):
            db.run().cell("numpy", trial)
        db.run(machine="other").cell("numpy", 0.03)
    few = steps()
    with Stored() as db:
        for number in range(300):
            db.run().cell("numpy", 0.01, benchmark=f"b{number}")
    assert steps() < 1.2 * few


def test_damage_in_a_large_file_is_refused_where_it_is_found(home):
    with Stored(samples=1000) as db:
        for _ in range(200):
            db.run().cell("numpy", 0.01)
    ((page,),) = ask("npbench.db", "SELECT rootpage FROM sqlite_master WHERE name = 'trials'")
    with open("npbench.db", "r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    for attempt in (npbench.results, npbench.list_runs, lambda: npbench.merge("npbench.db", db="all.db")):
        with pytest.raises(npbench.UsageError, match=r"^npbench\.db: .*(malformed|corrupt)"):
            attempt()


def test_a_damaged_waiting_batch_is_named(first_format, home):
    write(home / "npbench.db.pending" / "cut.json", '{"cells": [{"id"')
    with pytest.raises(npbench.UsageError, match=r"cut\.json: is not a batch of results"):
        npbench.results()


def test_passwords_in_urls_are_not_stored(home):
    with Stored() as db:
        db.run(label="https://me:hunter2@host/x").cell("numpy", 0.01, parameters={"at": "s3://me:hunter2@b"})
    assert b"hunter2" not in (home / "npbench.db").read_bytes()
