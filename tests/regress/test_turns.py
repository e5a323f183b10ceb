"""Two processes that take turns, in a gate and in a run's close finish. The kernels sleep, and keep a diary."""

import os
import shutil
import signal

import psutil
import pytest
from harness import Suite, start, wait_until, write

import npbench as api

PORT = """
    import os, sys, threading, time
    from pathlib import Path

    def note(word):
        with open({diary!r}, "a") as diary:
            diary.write(f"{{word}} {{os.getpid()}}\\n")

    def spin():
        while True:
            time.sleep(0.002)
            note("spins")

    PACED = (Path(os.environ["NPBENCH_SCRATCH"]) / "orders").exists
    {loading}

    def kernel(x, y):
        {calling}
        y += 2 * x
"""


@pytest.fixture
def diary(tmp_path):
    return write(tmp_path / "diary", "")


def port(diary, calling="pass", loading=""):
    return PORT.format(diary=str(diary), calling=calling, loading=loading)


def entries(diary):
    return [(word, int(pid)) for word, pid in map(str.split, diary.read_text().splitlines())]


@pytest.fixture
def new(suite, tmp_path):
    return Suite(shutil.copytree(suite.root, tmp_path / "new"))


def test_a_gates_sides_alternate_and_its_database_gives_the_verdict_again(cli, suite, new, diary):
    spinning = "threading.Thread(target=spin, daemon=True).start()"
    for side, name, seconds in ((suite, "base", 0.01), (new, "new", 0.06)):
        side.port("", port(diary, f"note('{name}'); time.sleep({seconds}); note('ends')", spinning))
    done = cli("gate", suite.root, new.root, "-f", "toy", "-r", 4, "--db", "gate.db", "--json")
    (row,) = done.json
    assert (done.code, row["verdict"]) == (1, "slower") and "stored in gate.db" in done.err

    # The last pair: after each side's first call, which is no sample, come four pairs of turns.
    written = entries(diary)
    calls = [(place, word, pid) for place, (word, pid) in enumerate(written) if word in ("base", "new")][-8:]
    firsts = [word for _, word, _ in calls[::2]]
    assert sorted(firsts[:2]) == sorted(firsts[2:]) == ["base", "new"]
    assert all(first != second for first, (_, second, _) in zip(firsts, calls[1::2], strict=True))
    assert len({pid for _, _, pid in calls}) == 2
    during = [(pid, written[place : written.index(("ends", pid), place)]) for place, _, pid in calls]
    assert sum(len(lines) - 1 for _, lines in during) > 8
    # A thread may finish the line that it was writing when the signal came.
    assert all(sum(other != pid for _, other in lines) <= 1 for pid, lines in during)

    (again,) = cli("compare", "gate-base", "gate-new", "--db", "gate.db", "--threshold", 5, "--json").json
    assert again == row
    (cell,) = api.results(db="gate.db", run="gate-new").to_dict("records")
    assert len(cell["settings"]["paired"]["ratios"]) == cell["trials"] == cell["samples"] / 4
    assert cli("report", "--db", "gate.db").code == 0
    assert "one side of a gate" in cli("replay", "gate-new", "--db", "gate.db").refusal()
    assert "has no run of axpy" in cli("port", "axpy", "--suite", new.root, "--db", "gate.db").refusal()
    cli(*suite.arguments("--db", "gate.db", framework="numpy"))
    assert [series["framework"] for series in cli("history", "--db", "gate.db", "--json").json] == ["numpy"]
    assert not os.path.exists("npbench.db")


def test_a_side_that_fails_in_its_turn_is_reported_and_two_that_do_not_fit_go_singly(cli, suite, new, diary):
    failures = {
        "crashes": "PACED() and os.abort()",
        "hangs": "PACED() and time.sleep(600)",
        "errs": "y += PACED()",
    }
    for variant, calling in failures.items():
        suite.port(variant)
        new.port(variant, port(diary, calling))
    suite.port("large")
    new.port("large", port(diary, "time.sleep(0.05); PACED() and bytes(2**60)"))
    done = cli("gate", suite.root, new.root, "-f", "toy", "-r", 2, "-t", 3, "--json")
    assert {row["variant"]: (row["verdict"], row["note"].partition(":")[0]) for row in done.json} == {
        "crashes": ("failed", "crashed"),
        "hangs": ("failed", "timeout"),
        "errs": ("failed", "invalid"),
        "large": ("slower", ""),
    }


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_worker_ends_with_its_gate(suite, new, diary, sent):
    suite.port("", port(diary, loading="note('loaded')"))
    new.port("", port(diary, loading="note('loaded'); time.sleep(600)"))

    def states():
        return [process.status() for process in psutil.process_iter() if process.pid in pids]

    with start("gate", suite.root, new.root, "-f", "toy") as gate:
        wait_until(lambda: len(entries(diary)) == 2)
        pids = {pid for _, pid in entries(diary)}
        wait_until(lambda: psutil.STATUS_STOPPED in states())
        gate.send_signal(sent)
    wait_until(lambda: not any(map(is_alive, pids)))


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_gate_refuses_too_few_pairs_and_a_bad_database_before_it_measures(cli, suite, diary):
    suite.port("", port(diary, loading="note('loaded')"))
    gate = ("gate", suite.root, suite.root, "-f", "toy")
    assert "at least 3 pairs" in cli(*gate, "--trials", 2).refusal()
    assert "does not exist" in cli("--db", "nowhere/gate.db", *gate).refusal()
    assert not entries(diary)


def race(suite, diary, paced):
    """Two ports whose trials leave the winner open: each is slow in one round. `paced` is each one's call in a pair."""
    suite.benchmark(reference="import time\ndef kernel(x, y):\n    time.sleep(0.06)\n    y += 2 * x\n")
    for number, (variant, calling) in enumerate(paced.items()):
        loading = f"note({variant!r}); SLOW = open({str(diary)!r}).read().count('{variant} ') == {number + 1}"
        alone = "time.sleep(0.06 if SLOW else 0.005)"
        suite.port(variant, port(diary, f"exec({calling!r} if PACED() else {alone!r})", loading))
    return ("run", "--suite", suite.root, "-f", "toy")


@pytest.mark.parametrize(
    ("seconds", "lead", "verdict"),
    [
        (0.06, "ahead of toy/one, call by call", "winner: toy/two"),
        (0.01, "as long, call by call", "tie: toy/"),
    ],
)
def test_a_close_finish_is_settled_call_by_call(cli, suite, diary, seconds, lead, verdict):
    done = cli(*race(suite, diary, {"one": f"time.sleep({seconds})", "two": "time.sleep(0.01)"}))
    assert done.code == 0 and f"{lead}\n" in done.out, done.out
    assert done.out.splitlines()[-2].startswith(verdict)
    assert f"{lead}\n" in cli("results").out
    assert list(api.results().trials) == [3, 3, 3]


@pytest.mark.services
def test_a_wrong_answer_in_a_close_finish_counts(cli, suite, diary):
    done = cli(*race(suite, diary, {"one": "pass", "two": "y += 1"}), "--json")
    assert done.code == 1 and {name: cell["status"] for name, cell in done.cells().items()} == {
        "one": "ok",
        "two": "invalid",
    }


@pytest.mark.services
def test_an_interrupted_close_finish_keeps_every_trial(suite, diary):
    waits = "note('waits'); time.sleep(600)"
    with start(*race(suite, diary, {"one": waits, "two": waits})) as run:
        wait_until(lambda: "waits" in diary.read_text())
        run.send_signal(signal.SIGINT)
    assert list(api.results().trials) == [3, 3, 3]
