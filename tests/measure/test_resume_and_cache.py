"""Work that is done is not done again, and work that has changed always is."""

import os

import pytest
from harness import INITIALISER, npbench, start, wait_until, write

import npbench as api


def test_resume_finishes_a_killed_run_without_repeating_a_trial(suite, home):
    counting = f"""
        import pathlib, time
        log = pathlib.Path({str(home / "loads")!r})
        log.write_text((log.read_text() if log.exists() else "") + "x")
        if log.read_text() == "xx":
            time.sleep(600)
        def kernel(x, y):
            y += 2 * x
    """
    suite.port("", counting)
    arguments = suite.arguments("--trials", 3)
    with start(*arguments) as parent:
        wait_until(lambda: (home / "loads").exists() and (home / "loads").read_text() == "xx")
        parent.kill()
    assert [cell["trials"] for cell in npbench("run", "--resume", "--json").json] == [3, 3]
    assert npbench(*arguments, "--resume").code == 0
    assert (home / "loads").read_text() == "xxxx"  # three trials, and the one that was killed
    assert len(api.list_runs()) == 1


def test_the_reference_is_cached_until_anything_that_it_read_changes(suite, home, monkeypatch):
    monkeypatch.setenv("NPBENCH_CACHE", str(home / "cache"))
    log = home / "log"
    helper = write(suite.kernels / "axpy" / "helper.py", "SCALE = 2")
    noting = f"\n    import os; os.mkdir({str(log)!r} + str(os.getpid()))\n"
    reference = "from .helper import SCALE\ndef kernel(x, y):\n    y += SCALE * x\n"
    suite.benchmark(reference=reference, initialiser=INITIALISER + noting)

    def references_run(**options):
        assert list(api.run("axpy", "numpy", suites=suite.root, repeat=1, **options).status) == ["ok"]
        return len(list(home.glob("log*")))

    assert (references_run(), references_run(), references_run(cold=True)) == (1, 1, 2)
    helper.write_text("SCALE = 3")
    assert (references_run(), references_run()) == (3, 3)
    assert len({api.results(run).digest[0] for run in api.list_runs().run}) == 2
    next(home.glob("cache/reference/*/*/expected")).write_bytes(b"")
    assert references_run() == 4

    mine = write(home / "cache" / "notes" / "mine.txt", "not an entry")
    assert [kind["kind"] for kind in npbench("cache", "--json").json["kinds"]] == ["frameworks", "reference"]
    assert npbench("cache", "clear", "--json").json["kinds"] == [] and mine.exists()


def test_compiled_code_is_found_again_unless_the_run_is_cold(suite):
    suite.port("", "import numba\n@numba.njit\ndef kernel(x, y):\n    y += 2 * x\n", postfix="numba")
    states = [
        api.run("axpy", "numba", suites=suite.root, repeat=1, cold=cold).cache[1]
        for cold in (False, False, True)
    ]
    assert states == ["cold", "warm", "cold"]


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="this system cannot pin")
def test_pinning_holds_in_the_worker(suite):
    core = max(os.sched_getaffinity(0))
    suite.port(
        "", f"import os\nassert os.sched_getaffinity(0) == {{{core}}}\ndef kernel(x, y):\n    y += 2 * x\n"
    )
    cell = suite.run("--pin", core).cells()["default"]
    assert (cell["status"], cell["threads"]) == ("ok", 1)


def test_what_a_framework_said_of_itself_is_kept_until_its_files_change(suite, home, monkeypatch):
    log = home / "imports"
    write(
        home / "site" / "shiny.py",
        f"import os; os.mkdir({str(log)!r} + str(os.getpid()))\nfrom numpy import *",
    )
    about = write(home / "site" / "shiny-1.dist-info" / "METADATA", "Name: shiny\nVersion: 1\n")
    monkeypatch.setenv("PYTHONPATH", str(home / "site"))
    suite.framework("shiny", array_module="shiny")

    def run():
        cells = api.run("axpy", "shiny", suites=suite.root, repeat=1, origin="written")
        return cells.version[1], cells.status[1], len(list(home.glob("imports*")))

    assert (run(), run()) == (("1", "unsupported", 1), ("1", "unsupported", 1))
    suite.port(postfix="shiny")
    assert run() == ("1", "ok", 2)
    about.write_text("Name: shiny\nVersion: 2\n")
    assert run() == ("2", "ok", 4)


def test_jobs_compile_before_anything_is_timed(suite):
    for factor in ("2", "2.0"):
        source = f"import numba\n@numba.njit\ndef kernel(x, y):\n    y += {factor} * x\n"
        suite.port(f"v{len(factor)}", source, postfix="numba")
    cells = api.run("axpy", "numba", suites=suite.root, repeat=1, jobs=2)
    assert list(cells.cache[1:]) == ["warm", "warm"] and list(cells.trials) == [1, 1, 1]
