"""Databases that NPBench wrote, and NPBench writing into ours."""

import sqlite3

import pandas as pd
import pytest
from npbench_files import ask, files, invoke
from stored import Stored

import npbench
from npbench.cli import main

DB = "npbench.db"


@pytest.fixture
def theirs(home):
    for at, benchmark in enumerate(("gemm", "2mm", "homemade")):
        invoke(DB, at, "numpy", 0.008, benchmark)
    invoke(DB, 10, "numba", 0.002, variant="nopython-mode")
    invoke(DB, 10, "numba", 0.001, variant="object-mode", validated=0)
    invoke(DB, 11, "numba", 0.004, "2mm", variant="nopython-mode")


def ports(**choices):
    table = npbench.results(**choices).query("framework != 'numpy'")
    return {
        (cell.benchmark, cell.variant): round(cell.speedup, 6)
        for cell in table.dropna(subset="speedup").itertuples()
    }


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_every_reader_works_and_leaves_the_file_alone(theirs, home, tmp_path, journal):
    ask(DB, f"PRAGMA journal_mode = {journal}")
    (home / DB).chmod(0o444)
    before = files(home)
    cells = npbench.results()
    assert set(cells.origin) == {"imported"} and cells.machine.str.startswith("unknown").all()
    assert set(cells.benchmark) == {"gemm", "k2mm", "homemade"} and set(cells.lines) == {9}
    assert ports() == {("gemm", "nopython-mode"): 4, ("k2mm", "nopython-mode"): 2}
    assert list(cells.query("variant == 'object-mode'").status) == ["unchecked"]
    assert npbench.list_runs()[["cells", "ok"]].values.tolist() == [[3, 3], [3, 2]]
    assert set(npbench.compare(DB, DB).ratio) == {1}
    assert main(["plot", "-o", str(tmp_path / "heatmap.svg")]) == 0
    assert files(home) == before


def test_invocations_versions_and_presets_are_never_pooled(home):
    # Both became ten times as fast, and Numba was measured ahead of NumPy each time.
    for at, version, seconds in ((0, "1.0", 0.1), (9000, "2.0", 0.01)):
        invoke(DB, at, "numba", seconds, version=version)
        invoke(DB, at + 5, "numpy", seconds, version=version)
    invoke(DB, 9010, "numpy", 5.0, version="2.0", preset="M")
    invoke(DB, 9020, "numba", 0.005, version="2.0")
    runs = npbench.list_runs().query("label == 'imported-numba'").run
    assert [ports(run=run)["gemm", "default"] for run in runs] == [1, 1, 2]
    assert ports() == {("gemm", "default"): 2} and set(npbench.results().samples) == {3}
    assert list(npbench.compare(runs.iloc[0], runs.iloc[1]).ratio) == [pytest.approx(0.1)]


def test_rows_without_a_usable_time_are_not_ranked(theirs):
    ask(DB, "UPDATE results SET time = NULL, domain = NULL, timestamp = 'then' WHERE benchmark = '2mm'")
    assert set(npbench.results(benchmarks="k2mm").status) == {"error"}


def test_writing_migrates_after_a_backup_and_loses_nothing(theirs, home):
    with sqlite3.connect(DB) as db:
        db.executescript("""
            ALTER TABLE results ADD COLUMN remark DEFAULT 'mine';
            CREATE TABLE notes AS SELECT 'kept' AS text;
            CREATE TABLE runs AS SELECT 42 AS distance;
            CREATE VIEW tally AS SELECT count(*) FROM results;
        """)
    (home / "npbench.db.bak").write_text("an earlier backup")
    before, rows, counts = files(home), ask(DB, "SELECT * FROM results"), ask(DB, "SELECT * FROM lcounts")
    old = npbench.results()
    with Stored() as db:
        db.run().cell("numpy", 0.01, lines=3)
    assert files(home)["npbench.db.bak1"][100:] == before[DB][100:]  # The header counts changes.
    assert files(home)["npbench.db.bak"] == before["npbench.db.bak"]
    assert ask(DB, "SELECT * FROM results ORDER BY id")[: len(rows)] == [row[:-1] for row in rows]
    assert ask(DB, "SELECT * FROM lcounts ORDER BY id")[:-1] == counts
    assert ask(DB, "SELECT DISTINCT remark, text, distance FROM imported_results, notes, user_runs") == [
        ("mine", "kept", 42)
    ]
    assert (
        ask(DB, "SELECT * FROM tally")
        == ask(DB, "SELECT count(DISTINCT id) FROM results")
        == [(len(rows) + 5,)]
    )
    pd.testing.assert_frame_equal(npbench.results(machine=old.machine[0]), old)
    with Stored() as db:
        db.run()
    assert len(files(home)) == 3


def test_a_migration_that_fails_changes_nothing(theirs, home):
    ask(DB, "CREATE VIEW cells AS SELECT 1")
    before = files(home)
    with pytest.raises(npbench.UsageError, match="cells"), Stored() as db:
        db.run()
    assert files(home) == before


def test_a_run_says_where_the_backup_is_and_takes_no_imported_baseline(suite):
    invoke(DB, 0, "numpy", 100.0, "axpy")
    suite.port()
    cells = npbench.run("axpy", "toy", suites=suite.root, repeat=1)
    assert "the original is npbench.db.bak" in cells.attrs["notes"][0]
    assert cells.baseline_s.max() < 100


def test_npbench_can_write_into_our_database(home):
    with Stored() as db:
        db.run().cell("numpy", 0.5)
    invoke(DB, 0, "numba", 0.002)
    assert ports() == {}  # Our baseline is another machine's, for all we know.
    with Stored() as db:
        db.run()
    invoke(DB, 5, "numpy", 0.006)
    before = files(home)
    assert ports() == {("gemm", "default"): 3}
    assert files(home) == before and list(before) == [DB]
    with Stored() as db:
        db.run()
    assert ports() == {("gemm", "default"): 3} and len(npbench.results()) == 3
    ask(DB, "DELETE FROM imported_results WHERE framework = 'numba'")
    assert len(npbench.results()) == 2


def test_a_plot_script_for_npbenchs_tables_works_on_the_views(theirs):
    with Stored() as db:
        db.run().cell("numpy", 0.9, benchmark="new", lines=4).cell("numba", 0.3, benchmark="new", lines=6)
    with sqlite3.connect(DB) as db:
        data, lines = (pd.read_sql_query(f"SELECT * FROM {name}", db) for name in ("results", "lcounts"))
    data = data.drop(columns=["timestamp", "kind", "dwarf", "version"])
    data = data[(data.domain != "") & (data.validated == 1) & (data.preset == "S")].drop(columns="preset")
    times = data.groupby(["benchmark", "domain", "framework", "mode", "details"]).median().reset_index()
    best = times.pivot_table("time", "benchmark", "framework", "min").dropna()
    assert (best.numpy / best.numba).round(6).to_dict() == {"2mm": 2, "gemm": 4, "new": 3}
    assert lines.id.is_unique and lines.pivot_table("count", "benchmark", "framework").numba["new"] == 6


def test_two_of_their_files_get_ratios_but_no_verdict(home):
    invoke("old.db", 0, "numpy", 0.1)
    invoke("new.db", 9000, "numpy", 0.2)
    (row,) = npbench.compare("old.db", "new.db").itertuples()
    assert (row.ratio, row.verdict, row.note) == (pytest.approx(2), "inconclusive", "machine unknown")
