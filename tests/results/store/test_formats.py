"""Files of earlier formats, damaged ones, and what opening one costs."""

import os
import re
import shutil
import sqlite3
import sys
from pathlib import Path

import pytest
from harness import call, write
from npbench_files import ask, files
from stored import Stored

import npbench
from npbench.results.store import damage, formats
from npbench.results.store.database import Store
from npbench.results.store.migrations import MIGRATIONS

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
        from npbench.results.store.database import Store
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


def cut_short(content):
    return content[:-100]


def zeroed_at_the_end(content):
    return content[:-100] + bytes(100)


def garbled_json(content):
    return content.replace(b'{"N":100}', b'{"N":100#', 1)


def garbled_schema(content):
    return content.replace(b'CREATE TABLE "cells" (', b'CREATE TABLE "cells" \xff', 1)


def lost_page(content):
    return content[: 7 * 4096] + b"\xff" * 4096 + content[8 * 4096 :]


@pytest.mark.parametrize("runs", [2, 200])
@pytest.mark.parametrize("spoil", [cut_short, zeroed_at_the_end, garbled_json, garbled_schema, lost_page])
def test_a_damaged_file_of_any_size_is_refused_and_left_as_it_is(home, runs, spoil):
    with Stored(samples=1000) as db:
        for _ in range(runs):
            db.run().cell("numpy", 0.01)
    assert len(npbench.list_runs()) == runs
    file = home / "npbench.db"
    file.write_bytes(spoil(file.read_bytes()))
    before = files(home)
    for attempt in (
        *(npbench.results, npbench.list_runs, npbench.history, npbench.report),
        lambda: npbench.merge("npbench.db", db="all.db"),
        lambda: Store("npbench.db", write=True),
    ):
        with pytest.raises(npbench.UsageError, match=r"^npbench\.db: is damaged .*; restore a copy"):
            attempt()
    assert files(home) == before


def test_a_large_file_is_read_whole_only_after_another_program_has_changed_it(home, monkeypatch):
    with Stored(samples=1000) as db:
        for _ in range(200):
            db.run().cell("numpy", 0.01)
    checks, check = [], damage.check_content
    monkeypatch.setattr(damage, "check_content", lambda *file, ours: checks.append(check(*file, ours)))
    for _ in range(3):
        with Stored() as db:
            db.run().cell("numpy", 0.01)
        npbench.results()
    assert len(checks) == 1
    ask("npbench.db", "UPDATE runs SET label = 'renamed'")
    npbench.results()
    assert len(checks) == 2

    ask("npbench.db", "UPDATE runs SET plan = '{'")
    damage.vouch_for(home / "npbench.db")  # as if the disk had spoilt it
    with pytest.raises(npbench.UsageError, match="is damaged .the column plan"):
        npbench.list_runs()


def test_a_file_that_is_cut_short_during_a_run_takes_no_more_trials(home):
    with Stored() as db:
        db.run()
    with Store("npbench.db", write=True) as store:
        os.truncate("npbench.db", os.path.getsize("npbench.db") - 100)
        before = (home / "npbench.db").read_bytes()
        store.save(db.cell("numpy", 0.01).batches[-1])
        assert "cut short" in store.finish() and len(store.waiting()) == 1
    assert (home / "npbench.db").read_bytes() == before


def test_the_third_format_is_read_whole_and_goes_on(suite, home):
    with sqlite3.connect("npbench.db") as db:
        db.executescript((HERE / "format3.sql").read_text().replace("/tmp/project", str(home)))
    before = files(home)
    assert list(npbench.results().variant) == ["default", "default", "gone", "default"]
    assert files(home) == before
    suite.port()
    mine = write(home / "a" / "mine.py", "def kernel():\n    return 1.0\n")
    npbench.run("axpy", "toy", file=mine, suites=suite.root, repeat=1, threads=1, machine="m")
    assert ask("npbench.db", "PRAGMA user_version") == [(formats.VERSION,)]
    assert "gone" not in set(npbench.results().variant) and "gone" in set(npbench.results("suite").variant)
    assert list(map(len, npbench.history(benchmarks="mine").points)) == [2]


def test_nothing_needs_a_newer_sqlite_than_rhel_9_has():
    """That is 3.34, whose Python also has no `serialize`."""
    newer = (
        r"MATERIALIZED|RETURNING|DROP COLUMN|->>|\bSTRICT\b|(RIGHT|FULL) JOIN|unixepoch|\.(de)?serialize\("
    )
    sources = (Path(npbench.__file__).parent / "results" / "store").glob("*.py")
    assert not [file.name for file in sources if re.search(newer, file.read_text())]


def test_a_damaged_waiting_batch_is_named(first_format, home):
    write(home / "npbench.db.pending" / "cut.json", '{"cells": [{"id"')
    with pytest.raises(npbench.UsageError, match=r"cut\.json: is not a batch of results"):
        npbench.results()


def test_passwords_in_urls_are_not_stored(home):
    with Stored() as db:
        db.run(label="https://me:hunter2@host/x").cell("numpy", 0.01, parameters={"at": "s3://me:hunter2@b"})
    assert b"hunter2" not in (home / "npbench.db").read_bytes()
