"""Crashes, hangs and signals cost one cell at most, and leave nothing behind."""

import os
import signal
import sqlite3
from pathlib import Path

import psutil
import pytest
from harness import npbench, start, wait_until

# Notes its own and its child's ids, then waits in native code without releasing the interpreter's lock.
HANG = """
    import ctypes, os, pathlib, subprocess
    calls = 0

    def kernel(x, y):
        global calls
        calls += 1
        y += 2 * x
        if calls == {call}:
            child = subprocess.Popen(["sleep", "600"])
            draft = pathlib.Path({notes!r} + ".draft")
            draft.write_text(f"{{os.getpid()}} {{child.pid}} {{os.getcwd()}}")
            draft.rename({notes!r})
            ctypes.PyDLL(None).sleep(600)
"""


def gone(notes):
    def alive(pid):
        try:
            return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    *pids, scratch = notes.read_text().split(maxsplit=2)
    return not any(map(alive, pids)) and not Path(scratch).parent.parent.exists()


def test_each_way_to_die_is_a_row_and_spares_the_other_variants(suite):
    deaths = {
        "segfault": ("import ctypes; print('last words'); ctypes.string_at(0)", "crashed", "SIGSEGV"),
        "exit": ("import os; os._exit(0)", "crashed", "exited with code 0"),
        "sysexit": ("import sys; sys.exit(3)", "crashed", "exited with code 3"),
        "raises": ("raise ValueError('bad size')", "error", "axpy_toy_raises.py:2: ValueError: bad size"),
        "imports": ("import no_such_module", "error", "no_such_module"),
        "allocates": ("import numpy; numpy.ones(2**47)", "error", "out of memory"),
        "grows": ("import time; kept = b'x' * 2**29; time.sleep(60)", "crashed", "out of memory: killed"),
    }
    suite.port()
    suite.port("talks", "def kernel(x, y):\n    print('{' * 100_000)\n    y += 2 * x\n")
    for name, (body, _, _) in deaths.items():
        suite.port(name, f"def kernel(x, y):\n    {body}\n")
    assert suite.run("--max-memory", 0.4).code == 1
    cells = npbench("results", "--json").cells()
    assert cells["default"]["status"] == cells["talks"]["status"] == "ok"
    for name, (_, status, reason) in deaths.items():
        assert cells[name]["status"] == status and reason in cells[name]["reason"], cells[name]
    assert "last words" in cells["segfault"]["output"]


@pytest.mark.parametrize("call", [1, 3])
def test_a_native_hang_is_killed_with_its_children(suite, home, call):
    suite.port()
    suite.port("hangs", HANG.format(call=call, notes=str(home / "notes")))
    done = suite.run("-t", 2)
    assert done.code == 1
    assert {name: cell["status"] for name, cell in done.cells().items()} == {
        "default": "ok",
        "hangs": "timeout",
    }
    wait_until(lambda: gone(home / "notes"))


def test_the_limit_is_per_call_and_loading_has_its_own(suite):
    suite.port(
        "slow", "import time\ntime.sleep(1.2)\ndef kernel(x, y):\n    time.sleep(0.3)\n    y += 2 * x\n"
    )
    suite.port("stuck", "import time\ntime.sleep(600)\n")
    cells = suite.run("-t", 1, "--compile-timeout", 4).cells()
    assert cells["slow"]["status"] == "ok" and cells["slow"]["median_s"] >= 0.3
    assert cells["stuck"]["status"] == "timeout" and "--compile-timeout" in cells["stuck"]["reason"]


@pytest.mark.parametrize(("sent", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_stopping_the_parent_keeps_finished_cells_and_leaves_no_worker(suite, home, sent, code):
    suite.port()
    suite.benchmark("second")
    suite.port("", HANG.format(call=2, notes=str(home / "notes")), benchmark="second")
    with start(*suite.arguments()) as parent:
        wait_until((home / "notes").exists)
        os.kill(parent.pid, sent)
        assert parent.wait(60) == code
        assert "Traceback" not in parent.stderr.read()
    wait_until(lambda: gone(home / "notes"))
    stored = npbench("results", "--json", "-b", "axpy").json
    assert [cell["status"] for cell in stored] == ["ok", "ok"]


def test_eight_runs_on_one_database_lose_nothing_and_never_time_together(suite, home):
    alone = f"""
        import os, time
        def kernel(x, y):
            os.mkdir({str(home / "busy")!r})
            time.sleep(0.02)
            os.rmdir({str(home / "busy")!r})
            y += 2 * x
    """
    suite.port("", alone)
    runs = [start(*suite.arguments("--label", f"run{number}")) for number in range(8)]
    outputs = [run.communicate(timeout=300) for run in runs]
    assert [run.returncode for run in runs] == [0] * 8, outputs
    assert [run["ok"] for run in npbench("list", "runs", "--json").json] == [2] * 8
    assert sqlite3.connect("npbench.db").execute("SELECT count(DISTINCT id) FROM results").fetchone() == (48,)


@pytest.mark.services
def test_a_database_that_becomes_locked_loses_nothing(suite, home):
    gate = f"""
        import pathlib, time
        pathlib.Path({str(home / "loading")!r}).touch()
        while not pathlib.Path({str(home / "locked")!r}).exists():
            time.sleep(0.02)
        def kernel(x, y):
            y += 2 * x
    """
    suite.port("", gate)
    with start(*suite.arguments("--label", "first")) as parent:
        wait_until((home / "loading").exists)
        holder = sqlite3.connect("npbench.db", isolation_level=None)
        holder.execute("BEGIN EXCLUSIVE")
        (home / "locked").touch()
        _, errors = parent.communicate(timeout=120)
    holder.close()
    assert parent.returncode == 0 and "npbench.db.pending" in errors
    assert [cell["status"] for cell in npbench("results", "--json").json] == ["ok", "ok"]
    suite.run(framework="numpy")
    assert not (home / "npbench.db.pending").exists()
    assert len(npbench("results", "--run", "first", "--json").json) == 2


def test_a_bad_database_is_refused_untouched_before_anything_runs(suite, home):
    suite.run(framework="numpy")
    good = (home / "npbench.db").read_bytes()
    suite.benchmark(initialiser=f"open({str(home / 'ran')!r}, 'w')")
    (home / "text.db").write_text("not a database\n" * 50)
    (home / "cut.db").write_bytes(good[: len(good) // 2])
    (home / "scrambled.db").write_bytes(good[:-8192] + b"\xff" * 8192)
    (home / "newer.db").write_bytes(good)
    sqlite3.connect("newer.db").executescript("PRAGMA user_version = 99")
    sqlite3.connect("other.db").executescript("CREATE TABLE runs (distance)")
    before = {path: path.read_bytes() for path in home.glob("*.db")}
    causes = {
        "text.db": "not a database",
        "cut.db": "malformed",
        "scrambled.db": "scrambled.db: ",
        "newer.db": "newer npbench",
        "other.db": "another program",
        "missing/x.db": "does not exist",
        ".": "is a folder",
        "x" * 300: "x: ",
    }
    for name, cause in causes.items():
        assert cause in suite.run("--db", name, framework="numpy").refusal()
    assert not (home / "ran").exists()
    assert before == {path: path.read_bytes() for path in home.glob("*.db")}
