"""Run, store, read back and plot, from the command line, the scripts and Python."""

import csv
import io
import json
import sqlite3
import sys

import pytest
from harness import ROOT, call, npbench, write

import npbench as api


def test_numba_and_jax_end_to_end(home):
    done = npbench("run", "-b", "jacobi_2d", "-f", "numba", "jax", "-p", "tiny", "-r", 4, "--label", "first")
    assert done.code == 0, done.out + done.err
    assert "fastest for jacobi_2d" in done.out
    cells = npbench("results", "--run", "first", "--json").json
    assert {cell["framework"] for cell in cells} == {"numpy", "numba", "jax"}
    baseline = cells[0]
    for cell in cells:
        assert (cell["status"], cell["samples"], cell["preset"], cell["speedup_low"]) == (
            "ok",
            4,
            "tiny",
            None,
        )
        assert cell["speedup"] == pytest.approx(baseline["median_s"] / cell["median_s"])
        assert cell["first_call_s"] > 0 and cell["lines"] > 0 and cell["settings"]["device"] == "cpu"
    for name, magic in {"a.png": b"\x89PNG", "a.pdf": b"%PDF", "a.svg": b"<?xml"}.items():
        api.plot(name)
        assert (home / name).read_bytes().startswith(magic)
    assert all(text in (home / "a.svg").read_text() for text in ("jacobi_2d", "Numba", baseline["machine"]))


def test_a_run_records_its_machine_environment_and_commit(suite):
    git = ("git", "-C", suite.root, "-c", "user.name=tests", "-c", "user.email=tests@example.invalid")
    for step in (["init"], ["add", "."], ["commit", "-m", "suite"]):
        assert call(*git, *step).code == 0
    cell = suite.run("--threads", 1, framework="numpy").json[0]
    (run,) = npbench("list", "runs", "--json").json
    assert run["git_commit"] == call(*git, "rev-parse", "HEAD").out.strip()
    assert {"cpu", "cores", "memory_gib", "gpus", "os"} <= run["hardware"].keys()
    assert run["environment"]["packages"]["numpy"] == cell["version"]
    assert run["environment"]["blas"] and run["environment"]["python"] == sys.version.split()[0]
    assert cell["threads"] == 1 and {pool["num_threads"] for pool in cell["settings"]["pools"]} == {1}


def test_trials_are_fresh_processes_and_give_an_interval(suite, home):
    noting = f"""
        import os, time
        open({str(home)!r} + f"/pid{{os.getpid()}}", "w")
        def kernel(x, y):
            time.sleep(0.005)  # A close finish would take more processes.
            y += 2 * x
    """
    suite.port("", noting)
    table = api.run("axpy", "toy", suites=suite.root)
    cell = table[table.framework == "toy"].iloc[0]
    assert len(list(home.glob("pid*"))) == cell.trials == 3 and cell.samples >= 15
    assert cell.speedup_low < cell.speedup < cell.speedup_high
    assert api.results().equals(table)
    assert sqlite3.connect("npbench.db").execute("SELECT count(*) FROM results").fetchone() == (
        table.samples.sum(),
    )


def test_sweeps_multiply_and_each_has_its_own_baseline(suite):
    suite.port()
    cells = suite.run("--set", "N=5,2e2").json
    assert [cell["parameters"] for cell in cells] == [{"N": 5}] * 2 + [{"N": 200}] * 2
    assert [cell["baseline_s"] for cell in cells] == [cells[0]["median_s"]] * 2 + [cells[2]["median_s"]] * 2


def test_users_text_stays_text(suite, home):
    suite.framework(full_name="$\\bad{$ <b>")
    suite.port()
    suite.run("--label", "=1+1'; DROP TABLE runs; --")
    rows = list(csv.DictReader(io.StringIO(npbench("results", "--csv").out)))
    assert rows[0]["label"] == "'=1+1'; DROP TABLE runs; --"
    api.plot("a.svg")
    assert "$\\bad{$ &lt;b&gt;" in (home / "a.svg").read_text()


def test_the_scripts_time_numpy_only_when_no_baseline_fits(suite, home):
    def script(name, *arguments):
        return call(sys.executable, ROOT / f"{name}.py", "--suite", suite.root, *arguments)

    def frameworks():
        return list(api.results("last").framework)

    suite.port()
    assert (
        script("run_benchmark", "-b", "axpy", "-f", "toy", "-r", 2, "-v", "Yes", "-m", "main", "-s", "0").code
        == 0
    )
    assert frameworks() == ["numpy", "toy"]
    assert script("run_benchmark", "-b", "axpy", "-f", "toy").code == 0
    assert frameworks() == ["toy"]
    assert api.results("last").samples[0] == 10 and api.results("last").speedup[0] > 0
    assert script("run_benchmark", "-b", "axpy", "-f", "toy", "-p", "tiny").code == 0
    assert frameworks() == ["numpy", "toy"]
    assert script("plot_results", "-p", "S").code == 0
    assert (home / "heatmap.pdf").read_bytes().startswith(b"%PDF")
    assert "maybe" in script("run_benchmark", "-b", "axpy", "-v", "maybe").refusal()

    suite.port("", "def kernel(x, y):\n    pass\n")
    suite.benchmark("later")
    assert script("run_framework", "-f", "toy", "--ignore-errors", "false").code == 1
    assert set(api.results("last").benchmark) == {"axpy"}
    assert script("run_framework", "-f", "toy").code == 1
    assert set(api.results("last").benchmark) == {"axpy", "later"}


def test_npbenchs_import_names_work(home):
    source = """
        from npbench.infrastructure import Benchmark, LineCount, Test, generate_framework, utilities

        bench, numpy = Benchmark("gemm"), generate_framework("numpy")
        assert bench.get_data("tiny")["C"].shape == (7, 9)
        assert numpy.exec_str(bench) == "__npb_result = __npb_impl(alpha, beta, __npb_np_C, __npb_np_A, __npb_np_B)"
        assert [name for _, name in numpy.implementations(bench)] == ["default"]
        assert LineCount(bench, numpy, numpy).count() == {"default": (3, 0)}
        Test(bench, numpy, numpy).run("tiny", True, 2, 20.0)
        value, seconds = utilities.benchmark("b = a + 1", "a = c", "", 3, {"c": 1}, "b", False)
        assert (value, len(seconds)) == (2, 3)
        print(utilities.create_connection("npbench.db").execute("SELECT count(*) FROM results").fetchone())
    """
    done = call(sys.executable, write(home / "theirs.py", source))
    assert done.out.endswith("(2,)\n"), done.err


def test_new_scaffolds_a_benchmark_that_passes_its_audit(home):
    assert npbench("new", "mine", "--suite", "lab").code == 0
    assert npbench("check", "--suite", "lab", "-f", "numpy").code == 0
    assert "exists already" in npbench("new", "mine", "--suite", "lab").refusal()


def test_listing_imports_nothing_heavy_and_the_parent_no_framework(home):
    def imported(*arguments):
        source = f"import json, sys, npbench.cli\nnpbench.cli.main({arguments!r})\nprint(json.dumps(list(sys.modules)))"
        return set(json.loads(call(sys.executable, "-c", source).out.splitlines()[-1]))

    assert not {"numpy", "pandas", "sqlite_utils", "rich"} & imported("list", "benchmarks")
    assert not {"numba", "jax", "torch"} & imported(
        "run", "-b", "gemm", "-p", "tiny", "-f", "numba", "-r", "1"
    )
    gemm = api.list_benchmarks("gemm").iloc[0]
    assert "linalg" in gemm.tags and "paper" in gemm.presets and "numba" in gemm.ports
