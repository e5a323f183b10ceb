"""Taking a port home with `npbench port`, and racing it again."""

import sqlite3
import sys

import numpy as np
import pytest
import toy_printer
from harness import call, write

import npbench


@pytest.fixture
def log(suite, monkeypatch):
    return toy_printer.install(suite, monkeypatch)


@pytest.fixture
def toy(cli, suite, log):
    return lambda *arguments: cli("--suite", suite.root, *arguments)


def raced(suite, file="mine.py", **options):
    table = npbench.run(file=file, frameworks="toy", suites=suite.root, repeat=1, **options)
    cells = table.query("framework == 'toy'")
    assert set(cells.status) == {"ok"}
    return set(zip(cells.variant, cells.origin, strict=True)), "\n".join(table.attrs["notes"])


def let_win(framework, variant):
    """Nothing here may depend on real times."""
    with sqlite3.connect("npbench.db") as db:
        won = "SELECT id FROM cells WHERE framework = ? AND variant = ?"
        db.execute(f"UPDATE trials SET median_s = iif(cell IN ({won}), 1, 2)", [framework, variant])


def test_the_winner_is_written_as_it_was_timed(toy, home, log):
    assert "has no run of mine" in toy("port", "mine.py").refusal()
    ran = toy("run", "mine.py", "-f", "toy", "-r", 1, "--set", "n=7")
    assert ran.out.splitlines()[-2].startswith("winner: ")
    let_win("numpy", "default")
    assert "NumPy won" in toy("port", "mine.py").refusal()

    let_win("toy", "two")
    done = toy("port", "mine.py")
    assert done.code == 0 and "last run" not in done.err and "toy/two of mine, checked" in done.out
    assert done.out.endswith("from mine_toy import drop_in as kernel\n")
    with sqlite3.connect("npbench.db") as db:
        ((timed,),) = db.execute(
            "SELECT text FROM sources JOIN cells ON source = sources.id WHERE variant = 'two'"
        )
    assert (home / "mine_toy.py").read_text() == timed
    assert (
        call(sys.executable, "-c", f"{done.out.splitlines()[-1].strip()}; print(kernel(1, 3))").out == "5\n"
    )

    log.write_text("")
    assert (
        "holds toy/two; --force replaces it"
        in toy("port", "mine.py", "--variant", "one", "-f", "toy").refusal()
    )
    assert not log.read_text()
    assert toy("port", "mine.py", "-f", "toy", "-o", "-").out == timed
    assert toy("port", "mine.py", "-f", "toy", "--variant", "one", "--force").code == 0
    assert (home / "mine_toy.py").read_text().startswith("# one")
    assert "is the reference itself" in toy("port", "mine.py", "-o", "mine.py", "--force").refusal()


@pytest.mark.parametrize(
    ("variant", "cause"),
    [("wrong", "invalid"), ("wrong_drop_in", "invalid: drop_in: "), ("refused", "unsupported: mine.py:7")],
)
def test_a_wrong_file_is_never_written(toy, home, monkeypatch, variant, cause):
    monkeypatch.setenv("TOY_VARIANTS", variant)
    kept = write(home / "mine_toy.py", "# mine")
    done = toy("port", "mine.py", "-f", "toy", "--force")
    assert done.code == 1 and cause in done.err and kept.read_text() == "# mine"


def test_without_a_run_the_first_valid_variant_is_taken(suite, log, monkeypatch):
    monkeypatch.setenv("TOY_VARIANTS", "refused one")
    ported = npbench.port("mine.py", "toy", suites=suite.root, output="-")
    assert (ported["variant"], ported["status"], ported["path"]) == ("one", "ok", None)
    with pytest.raises(npbench.UsageError, match='did you mean "one"'):
        npbench.port("mine.py", "toy", suites=suite.root, variant="onee")


def test_an_unavailable_framework_gets_an_unchecked_file_of_its_own(toy, suite, home):
    done = toy("port", "mine.py", "-f", "toy_gpu")
    assert done.code == 0 and "unchecked, because toy_gpu is unavailable: no device found" in done.out
    assert "-o mine_toy_cpu.py keeps both" in toy("port", "mine.py", "-f", "toy").refusal()
    ports, notes = raced(suite, variants=["one", "default"])
    assert ports == {("one", "derived")} and "it was derived for toy_gpu" in notes


def test_the_loop_closes(toy, suite, home, log, monkeypatch):
    derived, file = {("one", "derived"), ("two", "derived")}, home / "mine_toy.py"
    toy("port", "mine.py", "-f", "toy")
    text = file.read_text()
    file.write_text(f"{text}# edited\n")
    assert raced(suite) == (derived | {("default", "written")}, "")
    let_win("toy", "default")
    assert "your own file" in toy("port", "mine.py", "-o", "-").refusal()

    file.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert raced(suite) == (derived, "mine_toy.py is unedited, so the derived toy/one stands for it")
    assert "written" not in set(npbench.results(frameworks="toy").origin)
    log.write_text("")
    assert raced(suite, resume=True)[0] == derived and not log.read_text()
    assert raced(suite, origin="written")[0] == {("default", "written")}

    monkeypatch.setenv("TOY_TUNING", "retuned")
    ports, notes = raced(suite, variants=["one", "default"])
    assert (
        "default",
        "written",
    ) in ports and "mine_toy.py is unedited, but older than what is derived" in notes


def test_two_functions_of_one_file_get_a_file_each(toy, suite, home):
    toy("port", "mine.py", "-f", "toy")
    with (home / "mine_toy.py").open("a") as file:
        file.write("def other(x, y):\n    raise SystemExit('a helper of the same name')\n")
    done = toy("port", "mine.py:other", "-f", "toy", "--force")
    assert done.out.endswith("from mine_toy_other import drop_in as other\n")
    assert "a helper" in (home / "mine_toy.py").read_text()
    ports, notes = raced(suite, "mine.py:other", variants=["one", "other"])
    assert ports == {("one", "derived")} and "mine_toy.py" not in notes


def test_a_benchmark_is_written_to_the_current_folder(toy, suite, home, monkeypatch):
    written = suite.port("tuned")
    suite.benchmark("axpy2")
    ran = toy("run", "-f", "toy", "-r", 1, "--variant", "tuned", "one")
    (winners,) = (line for line in ran.out.splitlines() if line.startswith("winners: "))
    assert {"axpy", "axpy2"} <= set(winners.replace(",", " ").replace(";", " ").split())
    let_win("toy", "tuned")
    done = toy("port", "axpy")
    assert "the written port toy/tuned" in done.out and done.out.endswith("import drop_in as kernel\n")
    assert (home / "axpy_toy.py").read_text() == f"{written.read_text()}\n\ndrop_in = kernel\n"
    assert "def drop_in" in toy("port", "axpy", "-f", "toy", "--origin", "derived", "-o", "-").out
    monkeypatch.chdir(written.parent)
    assert "part of the suite" in toy("port", "axpy", "-f", "toy").refusal()


def scale(x, k):
    return x * k


def test_a_function_is_ported_after_it_was_measured(suite, log, home):
    arguments = np.arange(1.0, 5.0), 3.0
    with pytest.raises(npbench.UsageError, match="has no run of scale"):
        npbench.port(scale, *arguments, suites=suite.root)
    table = npbench.measure(scale, *arguments, frameworks="toy", suites=suite.root, repeat=1, db="npbench.db")
    assert table.attrs["notes"][-1].startswith("winner: ")
    fastest = table.query("framework == 'toy'").variant.iloc[0]
    remembered = npbench.port(scale, *arguments, framework="toy", suites=suite.root, output="-")
    assert remembered["variant"] == fastest
    let_win("toy", "two")
    ported = npbench.port(scale, *arguments, suites=suite.root, db="npbench.db")
    assert (ported["variant"], ported["usage"]) == ("two", "from scale_toy import drop_in as scale")
    assert (home / "scale_toy.py").read_text() == ported["text"] and not ported["notes"]
