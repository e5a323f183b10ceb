"""Cells of one dtype are never pooled with those of another, nor divided by them."""

import sqlite3
from pathlib import Path

import pytest
from npbench_files import ask
from sqlite_utils import Database
from stored import Stored

import npbench
from npbench.results.store.migrations import MIGRATIONS


@pytest.fixture
def both(home):
    with Stored() as db:
        db.run(label="wide").cell("numpy", 0.08, 0.08).cell("x", 0.04, 0.04)
        db.run(label="narrow").cell("numpy", 0.03, 0.03, dtype="float32")
        db.cell("x", 0.01, 0.01, dtype="float32", relative_error=1e-7, numpy_relative_error=2e-7)
        db.run(label="alone").cell("y", 0.02, 0.02)


def test_each_dtype_has_its_own_baseline_and_latest_cells(both):
    cells = npbench.results().query("framework != 'numpy'").round({"speedup": 6})
    assert set(zip(cells.framework, cells.dtype, cells.speedup, strict=True)) == {
        ("x", "native", 2),
        ("x", "float32", 3),
        ("y", "native", 4),
    }
    narrow = npbench.results(dtype="float32", frameworks="x")
    assert narrow[["relative_error", "numpy_relative_error"]].values.tolist() == [[1e-7, 2e-7]]


def test_each_dtype_has_its_own_series(both):
    series = npbench.history(frameworks="x")
    assert [len(points) for points in series.points] == [1, 1]
    assert sorted(name.split(" x")[0] for name in series.name) == ["gemm [S, float32]", "gemm [S]"]


def test_two_dtypes_are_not_compared(both):
    assert npbench.compare("narrow", "wide").empty


def test_npbenchs_view_gives_a_dtype_its_own_preset(both):
    presets = "SELECT preset, count(*) FROM results WHERE framework = 'x' GROUP BY preset"
    assert ask("npbench.db", presets) == [("S", 10), ("S, float32", 10)]


def test_the_fourth_format_is_read_whole_as_native_and_still_takes_npbenchs_rows(home):
    with sqlite3.connect("npbench.db") as old:
        old.executescript((Path(__file__).parent / "store" / "format3.sql").read_text())
        MIGRATIONS.apply(Database(old), stop_before="005_dtype")
        old.execute("PRAGMA user_version = 4")
    samples = ask("npbench.db", "SELECT * FROM results")
    assert list(npbench.results().dtype) == ["native"] * 4
    with Stored() as db:
        db.run()
    assert ask("npbench.db", "SELECT * FROM results") == samples
    ask("npbench.db", "INSERT INTO results (benchmark, preset, time) VALUES ('gemm', 'S', 1)")
    assert ask("npbench.db", "SELECT count(*) FROM imported_results") == [(1,)]
