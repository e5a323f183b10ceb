"""What `npbench report` writes. browser/ drives the page itself."""

import json
import shlex
import shutil
import sqlite3
from pathlib import Path

import pages
import pytest
from harness import REFERENCE, Suite, call, write
from stored import PLAN, Stored

import npbench
from npbench import UsageError
from npbench.cli import build_parser, main
from npbench.cli.parsing import read_options
from npbench.measure.options import RunOptions
from npbench.models.options import InferOptions
from npbench.report.page import render
from npbench.report.page.contents import Room

CASE = ["suite", "benchmark", "preset", "parameters", "threads", "mode", "framework", "variant", "origin"]


def repeated(command, folder):
    """The cell that a shell measures with this command in another folder, and that run's plan."""
    folder.mkdir()
    done = call("sh", "-c", command, cwd=folder)
    assert done.code == 0, done.out + done.err
    (cell,) = npbench.results(db=folder / "npbench.db").query("framework != 'numpy'")[CASE].to_dict("records")
    return cell, npbench.list_runs(folder / "npbench.db").plan[0]


def test_a_real_cell_has_its_samples_sources_failure_and_a_command_that_repeats_it(home, tmp_path):
    suite = Suite(tmp_path / "it's $HOME `lab`")
    suite.benchmark(tags=["mine"])
    suite.framework()
    suite.port("fused", "def kernel(x, y):\n    y += x + x  # </script>\n")
    suite.port(
        "broken", "def kernel(x, y):\n    print('last words')\n    raise ValueError('no <b>luck</b>')\n"
    )
    table = npbench.run(
        "axpy", "toy", suites=suite.root, parameters={"N": 7}, threads=1, repeat=4, timeout=30
    )
    npbench.report(unredacted=True)

    fused, broken = pages.variants("axpy [N=7] · toy").values()
    sources = pages.data()["sources"]
    assert "y += x + x  # </script>" in sources[fused["port"]["id"]]
    assert REFERENCE.split("\n")[2].strip() in sources[fused["reference"]["id"]]
    with sqlite3.connect("npbench.db") as db:
        times = db.execute("SELECT time FROM results WHERE details = 'fused' ORDER BY id").fetchall()
    assert fused["samples"] == [{"calls": [1, 2, 3, 4], "ns": [round(time * 1e9) for (time,) in times]}]
    assert {"Load and compile", "Peak memory"} <= dict(fused["facts"]).keys()
    assert "no <b>luck</b>" in broken["reason"] and "last words" in broken["output"]
    assert '<option value="mine">' in pages.text()

    cell, plan = repeated(fused["command"], tmp_path / "elsewhere")
    assert [cell] == table.query("variant == 'fused'")[CASE].to_dict("records")
    assert all(plan[name] == npbench.list_runs().plan[0][name] for name in ("protocol", "limits"))

    shutil.rmtree(suite.root)
    npbench.report(unredacted=True)
    assert str(suite.root) in pages.variants("axpy [N=7] · toy")["fused (written)"]["caveat"]
    assert pages.data()["sources"] == sources


def test_the_command_repeats_a_users_own_function(home, tmp_path):
    source = """
        import numpy as np

        def initialize(N=5, kind="a"):
            return np.ones(N)

        def double(x):
            return 2 * x
    """
    suite = Suite(tmp_path / "lab")
    suite.framework(array_module="numpy")
    file = f"{write(home / 'my code' / 'mine.py', source)}:double"
    table = npbench.run(None, "toy", file=file, suites=suite.root, parameters={"kind": "1"}, protocol="smoke")
    npbench.report()
    (variant,) = pages.variants("my code/mine.double [kind=1] · toy").values()
    assert variant["caveat"] == "Run it in the folder that holds my code/mine.py, lab."
    assert "def drop_in(x):" in pages.data("report.html")["sources"][variant["port"]["id"]]
    copies = f"cp -r {shlex.join([str(home / 'my code'), str(suite.root)])} ."
    cell, _ = repeated(f"{copies} && {variant['command']}", tmp_path / "elsewhere")
    assert [cell] == table.query("framework == 'toy'")[CASE].to_dict("records")


@pytest.mark.parametrize(
    ("plan", "fields", "expected"),
    [
        ({}, {"variant": "-a*"}, {"variants": ["-a[*]"], "protocol": "default", "trials": None}),
        (
            {"protocol": {"trials": 4, "min_samples": 10, "min_seconds": 1.0}, "cold": True, "cores": [0, 1]},
            {},
            {"protocol": "rigorous", "trials": 4, "repeat": None, "cold": True, "pin": (0, 1)},
        ),
        (
            {"protocol": {"trials": 1, "min_samples": 10_000, "max_seconds": 30.0}, "latency": True},
            {"mode": "latency"},
            {"latency": True, "repeat": None, "trials": None},
        ),
        ({"trace": "FULL_TRACE", "validate": False}, {}, {"trace_level": "FULL_TRACE", "validate": False}),
        (
            {"request": {"inference": {}}, "trace": "MODEL_TRACE"},
            {"mode": "traced", "preset": "Offline", "parameters": {"scenario": "Offline"}},
            {"command": "infer", "scenario": ["Offline"], "trace_level": "MODEL_TRACE"},
        ),
        (
            {"request": {"inference": {"scenario": ["all"], "qps": 50.0, "use_gpu": True}}},
            {"mode": "infer", "preset": "Server"},
            {"models": ["lab:gemm"], "scenario": ["Server"], "backends": ["x"], "qps": 50, "use_gpu": 1},
        ),
    ],
)
def test_the_command_keeps_how_the_run_measured(home, plan, fields, expected):
    with Stored() as db:
        db.run(plan=PLAN | plan).cell("x_gpu", 0.01, **fields)
    npbench.report()
    (variant,) = pages.variants("gemm · x_gpu").values()
    given = build_parser().parse_args(shlex.split(variant["command"])[1:])
    options = read_options(given, InferOptions if given.command == "infer" else RunOptions)
    parsed = vars(options) | {"command": given.command}
    assert {name: parsed[name] for name in expected} == expected


def test_an_empty_database_and_a_bad_name_get_one_line_and_no_page(home, capsys):
    Path("npbench.db").touch()
    for arguments, cause in [
        ([], "holds no cells to report"),
        (["-o", "npbench.db"], "must end in .html"),
        (["-o", "missing/report.html"], "does not exist"),
        (["--db", "other.db"], "no such database"),
    ]:
        assert main(["report", *arguments]) == 2
        (line,) = capsys.readouterr().err.splitlines()
        assert cause in line
    assert [path.name for path in home.iterdir()] == ["npbench.db"]


def test_a_missing_baseline_is_said_and_another_machines_is_not_used(home):
    with Stored() as db:
        db.run(machine="a").cell("numpy", 0.01).run(machine="b").cell("x", 0.001)
    npbench.report()
    facts = dict(pages.variants("gemm · x")["default (written)"]["facts"])
    assert facts["Time"] == "1.00 ms" and "Speedup" not in facts
    assert "No valid NumPy baseline for 1 of 1 row" in pages.text()
    assert pages.text().count('<table class="heatmap"') == 2


def test_filters_choose_cells_and_series_and_keep_the_baseline(home):
    with Stored() as db:
        for label in ("old", "new"):
            db.run(label=label).cell("numpy", 0.01).cell("x", 0.002).cell("y", 0.005)
            db.cell("numpy", 0.01, benchmark="atax").cell("y", 0.005, benchmark="atax")
    table = npbench.report("one.html", "old", frameworks="x")
    assert list(zip(table.benchmark, table.framework, table.label, strict=True)) == [
        ("gemm", "numpy", "old"),
        ("gemm", "x", "old"),
    ]
    names = [series["name"] for series in pages.data("one.html")["history"]["series"]]
    assert names == [f"gemm [S] {name}, 2 threads @ m (x86-64)" for name in ("numpy", "x")]
    with pytest.raises(UsageError, match='did you mean "gemm"'):
        npbench.report(benchmarks="gem")


def test_trials_that_wait_beside_a_locked_file_have_their_samples_and_sources(home):
    with Stored() as db:
        db.run()
    db.cell("x", 0.002, source="s1", sources={"s1": "the port"})
    write(home / "npbench.db.pending" / "1.json", json.dumps(db.batches[-1]))
    npbench.report()
    assert len(pages.variants("gemm · x")["default (written)"]["samples"][0]["ns"]) == 5
    assert pages.data()["sources"] == {"s1": "the port"}


def test_thinned_samples_keep_their_extremes_and_say_so(home):
    samples = [1000 + call % 97 for call in range(50_000)]
    samples[12_344], samples[40_000] = 10**7, 3
    with Stored() as db:
        db.run().cell("x", 1e-6, samples_ns=samples)
    assert npbench.report().attrs["notes"] == []  # More would only overprint, so this is no matter of size.
    variant = pages.variants("gemm · x")["default (written)"]
    drawn = dict(zip(*variant["samples"][0].values(), strict=True))
    assert drawn[12_345] == 10**7 and drawn[40_001] == 3
    assert variant["samples_note"].startswith(f"{len(drawn):,} of 50,000 samples")


def test_the_page_keeps_to_its_size_whatever_users_wrote_and_totals_still_cover_every_row(home, monkeypatch):
    monkeypatch.setattr(render, "MAX_BYTES", 1_000_000)
    with Stored() as db:
        db.run(machine="older").cell("numpy", 0.01).run()
        for number in range(100):
            case = {"benchmark": f"b{number:03}", "digest": f"d{number}"}
            db.cell("numpy", 0.01, sources={f"d{number}": "<" * 20_000}, **case)
            db.cell("x", 0.01 if number < 50 else 0.0001, **case).cell(
                "y", "error", reason="<" * 3000, **case
            )
    (note,) = npbench.report().attrs["notes"]
    assert Path("report.html").stat().st_size <= 1_000_000
    assert "of 301 cells" in note and "Preset S · 2 threads · older" in note
    assert "source files" in note and note in pages.text()
    assert "<td>10.0×</td>" in pages.text() and "of these 100 rows" in pages.text()


def test_samples_that_the_page_has_no_room_for_are_noted_at_its_foot(home, monkeypatch):
    monkeypatch.setattr(render, "Room", lambda: Room(samples=10))
    with Stored(samples=50) as db:
        db.run().cell("x", 1)
    (note,) = npbench.report().attrs["notes"]
    assert "some samples of 1 cell" in note and note in pages.text().partition("<footer")[2]


@pytest.mark.parametrize("trials", [1, 3])
def test_an_interval_is_named_only_where_a_square_has_one(home, trials):
    with Stored() as db:
        db.run().cell("numpy", *[2] * trials).cell("x", *[1] * trials)
    npbench.report()
    assert ("95% interval" in pages.text().partition("<footer")[0]) == (trials > 1)


def test_the_command_of_a_gap_measures_it_with_the_suite_of_its_framework(home, tmp_path):
    kernels, frameworks = Suite(tmp_path / "lab"), Suite(tmp_path / "tools")
    kernels.benchmark(), kernels.benchmark("other"), frameworks.framework(array_module="numpy")
    npbench.run("other", "toy", suites=[kernels.root, frameworks.root], protocol="smoke")
    npbench.run("axpy", "numpy", suites=kernels.root, protocol="smoke")
    npbench.report(unredacted=True)
    (gap,) = (cell for cell in pages.data()["cells"] if "missing" in cell)
    cell, _ = repeated(gap["missing"]["command"], tmp_path / "elsewhere")
    assert (cell["benchmark"], cell["framework"]) == ("axpy", "toy")


def test_thread_limits_are_a_sweep_too_and_one_trial_proves_no_lead(home):
    with Stored() as db:
        for threads in (1, 4):
            db.run().cell("numpy", 2, threads=threads).cell("x", 4 / threads, threads=threads)
            db.cell("x", 0.1, variant="lib", threads=threads).cell("y", "invalid", threads=threads)
    npbench.report()
    (sweep,) = pages.data()["sweeps"]
    leaders = [
        (point["x"], point["ranking"][0]["title"], point["ranking"][0]["close"]) for point in sweep["points"]
    ]
    assert (sweep["name"], leaders) == ("gemm by threads", [(1, "NumPy", ["x"]), (4, "x", ["NumPy"])])


def test_a_line_is_never_drawn_across_a_change_of_the_reference(home):
    with Stored() as db:
        for number in range(10):
            db.run().cell("x", 0.01 if number < 5 else 0.05, digest=f"d{number // 5}")
    npbench.report()
    (series,) = pages.data()["history"]["series"]
    assert [(level["first"], level["last"], level["tone"]) for level in series["levels"]] == [
        (0, 4, ""),
        (5, 9, ""),
    ]
    assert series["state"] == "healthy" and "the reference or its inputs changed" in series["summary"]
