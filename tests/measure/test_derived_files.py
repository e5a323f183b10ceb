"""A derived port is a file: made once, stored, and answerable for its own faults."""

import json
import sqlite3

import pytest
import toy_printer
from harness import write

import npbench


@pytest.fixture
def log(suite, monkeypatch):
    return toy_printer.install(suite, monkeypatch)


def run(suite, **options):
    table = npbench.run(file="mine.py", frameworks="toy", suites=suite.root, **{"repeat": 1} | options)
    return table.query("framework == 'toy'").set_index("variant")


def stored(source):
    with sqlite3.connect("npbench.db") as db:
        return db.execute("SELECT text FROM sources WHERE id = ?", [source]).fetchone()[0]


def test_the_formatted_text_is_derived_once_stored_and_followed(suite, log, home, monkeypatch):
    write(home / "ruff.toml", "[format]\nindent-style = 'tab'")
    first = run(suite, variants="one", trials=2, label="first").loc["one"]
    assert (first.status, first.trials) == ("ok", 2) and log.read_text() == "derive one\n"
    assert "def drop_in(x, y):\n    return kernel(x, y)\n" in stored(first.source)

    assert run(suite, variants="one", trials=2, resume=True).loc["one"].run == first.run
    assert log.read_text() == "derive one\n"

    monkeypatch.setenv("TOY_TUNING", "retuned")
    assert "retuned" in stored(run(suite, variants="one").loc["one"].source)
    assert "the derived port changed" in " ".join(npbench.compare("first", "last").note)
    npbench.report()
    assert "retuned" in (home / "report.html").read_text()


def test_only_a_refusal_is_unsupported_and_no_port_hurts_another(suite, log, monkeypatch):
    monkeypatch.setenv("TOY_VARIANTS", "one refused fatal buggy garbled raising")
    cells = run(suite)
    assert dict(cells.status) == {"one": "ok", "refused": "unsupported"} | dict.fromkeys(
        ["fatal", "buggy", "garbled", "raising"], "error"
    )
    assert cells.reason["refused"] == "mine.py:7: it cannot be done"
    for reason in cells.query("status == 'error'").reason:
        assert reason.startswith("a fault of npbench") and "mine.py" not in reason
    assert "SIGABRT" in cells.reason["fatal"] and "no such node" in cells.reason["buggy"]
    assert "line 3 of the derived file: ZeroDivisionError" in cells.reason["raising"]
    assert "(in `return 1 // 0`)" in cells.reason["raising"]


def test_a_subclass_keeps_its_own_derive(suite, log):
    with (suite.root / "printer.py").open("a") as file:
        file.write("\nclass Own(Printer):\n    def derive(self, bench, name, data):\n")
        file.write("        return bench.reference() if name == 'one' else 1 // 0\n")
    suite.framework(**{"class": "printer.py:Own"})
    assert dict(run(suite).status) == {"one": "ok", "two": "unsupported"} and not log.read_text()


def test_a_class_that_imports_only_in_its_own_environment_derives_there(suite, log):
    path = suite.root / "printer.py"
    path.write_text(f"import os\nos.environ['TOY_HOME']\n{path.read_text()}")
    suite.framework(env={"TOY_HOME": "here"}, **{"class": "printer.py:Printer"})
    assert dict(run(suite, variants="one").status) == {"one": "ok"}


def test_end_to_end_calls_drop_in_and_is_kept_apart(suite, log, home, cli, monkeypatch):
    monkeypatch.setenv("TOY_VARIANTS", "one wrong_drop_in")
    assert set(run(suite, label="plain").status) == {"ok"}
    cells = run(suite, end_to_end=True)
    assert dict(cells.status) == {"one": "ok", "wrong_drop_in": "invalid"}
    assert set(cells["mode"]) == {"end-to-end"}

    latest = npbench.results()
    baselines = latest.query("framework == 'numpy'").set_index("mode").median_s
    assert len(latest) == 6 and list(latest.baseline_s) == list(baselines[latest["mode"]])
    assert npbench.compare("plain", "last").empty
    assert npbench.history().name.is_unique
    assert cli("results", "--matrix").out.count("end to end") == 1
    names = {one["run_name"] for one in cli("results", "--gbench").json["benchmarks"]}
    assert len(names) == 5
    assert set(npbench.plot()["mode"]) == {"plain"}
    assert set(npbench.plot(end_to_end=True)["mode"]) == {"end-to-end"}
    npbench.report()
    page = (home / "report.html").read_text()
    assert page.count('<table class="heatmap"') == 2 and " --end-to-end " in page
    assert "choose one" in cli("run", "mine.py", "--end-to-end", "--latency").refusal()


@pytest.mark.parametrize("end_to_end", [False, True])
def test_a_port_without_drop_in_is_converted_inside_the_clock(suite, tmp_path, end_to_end):
    source = f"""
        import sys
        import numpy as np
        from npbench import Framework

        def log(event):
            frame, timed = sys._getframe(), False
            while frame := frame.f_back:
                timed |= frame.f_code.co_filename == "<timeit-src>" and "_t0" in frame.f_locals
            with open({str(tmp_path / "log")!r}, "a") as file:
                print(event * timed, file=file)

        class Far(Framework):
            def copy_func(self):
                return lambda array: log("in") or np.copy(array)

            def copy_back_func(self):
                return lambda array: log("out") or array
    """
    write(suite.root / "far.py", source)
    suite.framework(**{"class": "far.py:Far"})
    suite.port()
    table = npbench.run("axpy", "toy", suites=suite.root, repeat=1, end_to_end=end_to_end)
    assert set(table.status) == {"ok"}
    assert (tmp_path / "log").read_text().split()[:3] == ["in", "in", "out"] * end_to_end


def test_a_run_stored_without_the_mode_is_resumed(suite):
    suite.port()
    first = npbench.run("axpy", "toy", suites=suite.root, repeat=1).attrs["run"]
    with sqlite3.connect("npbench.db") as db:
        plan = json.loads(db.execute("SELECT plan FROM runs").fetchone()[0])
        del plan["end_to_end"]
        db.execute("UPDATE runs SET plan = ?", [json.dumps(plan)])
    assert npbench.run("axpy", "toy", suites=suite.root, repeat=1, resume=True).attrs["run"] == first
