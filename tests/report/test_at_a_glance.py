"""What the terminal and the figures say of a team's week. tests/report/browser has the same for the page."""

import re

import nightly
import pytest
from stored import Stored

import npbench
from npbench.cli import main


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    nightly.week(path := tmp_path_factory.mktemp("week") / "npbench.db")
    return path


@pytest.fixture
def rows(db, capsys):
    def printed(*words):
        assert main([*words, "--db", str(db)]) == 0
        return [re.split(r"\s{2,}", line) for line in capsys.readouterr().out.splitlines()]

    return printed


def test_a_partial_run_leaves_the_others_totals_as_they_are_without_it(rows):
    found = rows("results")
    assert ["best variants", "geometric mean", "over", "valid", "not run"] in found
    assert ["torch", "1.20×", "1 benchmark, not ranked", "1", "3"] in found
    for table in (found, rows("results", "-f", "numba", "jax")):
        assert ["jax", "2.47×", "4 benchmarks", "4"] in [row[:4] for row in table]
    for table in (
        found,
        rows("results", "-f", "numba"),
    ):  # Its sweep does not count beside the preset's size.
        assert ["numba", "3.49×", "4 benchmarks", "4"] in [row[:4] for row in table]


def test_a_speedup_stands_beside_the_time_that_it_divides(rows):
    (numba,) = (row for row in rows("results", "-b", "gemm") if row[:2] == ["gemm", "numba"])
    assert numba[5:8] == ["31.3 ms", "32.6 ms", "1.04×"]
    (gemm,) = (row for row in rows("results", "--matrix") if row[0] == "gemm")
    assert gemm[1] == "33.9 ms" and gemm[4].startswith("1.04× over 32.6 ms")
    assert not any("NumPy's time" in row for row in rows("results", "-b", "nbody"))


def test_a_cached_cell_has_the_time_that_compiling_took(db, rows):
    assert any("3.67 s, 365 ms cached" in row for row in rows("results", "-b", "nbody"))
    for run in (None, "night-3"):
        (cell,) = npbench.results(run, db=db, benchmarks="nbody", frameworks="numba").itertuples()
        assert (cell.load_s, cell.cold_load_s, cell.payback_calls) == (0.365, 3.67, 95)


@pytest.mark.parametrize(
    "other", [{"source": "s2"}, {"version": "2.0"}, {"dtype": "float32"}, {"digest": "d2"}]
)
def test_the_compile_time_of_other_code_is_not_borrowed(home, other):
    with Stored() as db:
        db.run().cell("x", 1, cache="cold", load_s=9, **other).run().cell("x", 1, cache="warm")
    assert npbench.results("last").cold_load_s.isna().all()


def test_torch_also_names_the_backend_and_a_machine_has_its_processor(db, rows):
    assert set(npbench.results(db=db, frameworks="torch").framework) == {"torch", "pytorch"}
    assert [f"preset S, 2 threads, machine {nightly.MACHINE} (Some CPU)"] in rows("results")


def test_history_says_which_series_are_healthy_and_names_a_step_by_its_label(rows):
    states = {row[0].partition(", 2")[0]: row[4:] for row in rows("history")}
    assert states["nbody [S] numba"] == ["healthy"] and states["gemm [S] torch"] == ["too few runs"]
    assert states["softmax [S] numpy"] == ["slower", "2.00× at night-4"]


def test_one_trial_prints_no_column_of_intervals(home, capsys):
    with Stored() as db:
        db.run().cell("numpy", 1).cell("x", 2)
    assert main(["results"]) == 0
    assert capsys.readouterr().out.splitlines()[2].split()[5:] == ["time", "speedup", "load", "memory"]


def test_the_heatmap_has_the_same_totals_and_marks_another_runs_baseline(db, tmp_path):
    npbench.plot(tmp_path / "heatmap.svg", db=db)
    texts = re.findall(r">([^<>]+)</text>", (tmp_path / "heatmap.svg").read_text())
    assert {"Geometric mean of 4", "3.49×", "2.47×", "4 valid", "of 1 only†"} <= set(texts)
    assert sum(text.endswith("default‡") for text in texts) == 2
    assert "gemm · jax 32.6 ms, gemm · numba 32.6 ms" in " ".join(texts)


def test_the_page_counts_young_series_apart_from_sick_ones(home, db):
    with Stored() as young:
        young.run().cell("numpy", 1).run().cell("numpy", 1)
    for path, tally in (("npbench.db", "1 with too few runs"), (db, "11 healthy, 1 slower")):
        npbench.report(db=path)
        assert f"Series: {tally}." in (home / "report.html").read_text(encoding="utf-8")
