"""`push` and `compare URL`, against a real server. Each test has a machine name of its own there."""

import contextlib
import http.client
import json
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import ROOT
from servers import EARLIER, TOKEN, serving
from stored import PLAN, Stored

import npbench
from npbench.results.store import one_run, pending, rows
from npbench.results.store.database import Store
from npbench.share import outgoing

SIGNED = {"Authorization": f"Bearer {TOKEN}"}
LIMIT = 400_000


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server") / "team.db", "--max-upload", LIMIT / 1e6) as served:
        yield served


@pytest.fixture(autouse=True)
def _token(monkeypatch):
    monkeypatch.setenv("NPBENCH_TOKEN", TOKEN)


def dump(db):
    with contextlib.closing(sqlite3.connect(db, timeout=60)) as connection:
        return "\n".join(connection.iterdump())


def times(seconds):
    return seconds, seconds * 1.01, seconds * 0.99


def upload(machine):
    with Stored(start=EARLIER) as db:
        db.run(machine).cell("numpy", *times(2)).cell("numba", *times(1))
    with Store("npbench.db") as store:
        return outgoing.whole(store, db.runs[0], ())


def test_a_push_carries_every_column_and_a_second_changes_nothing(server, cli):
    with Stored(start=EARLIER) as db:
        db.run("twice").cell("numpy", *times(2), sources={"d1": "def kernel(): ..."})
        db.cell("numba", *times(1), metrics={"anything": {"new": [1]}}, relative_error=float("inf"))
    assert cli("push", server.url).out == f"added 1 run, 2 cells and 6 trials to {server.url}\n"
    with Store("npbench.db") as ours, Store(server.db) as theirs:
        here, there = (one_run.whole_run(store, db.runs[0]) for store in (ours, theirs))
        for table, row in outgoing.ROW_TYPES.items():
            assert {column["name"] for column in ours.query(f"PRAGMA table_info({table})")} == {
                *row.__annotations__
            }
    assert [there[table] for table in ("cells", "trials", "sources")] == [
        here[t] for t in ("cells", "trials", "sources")
    ]
    assert server.get("/api/cells", machine="twice", framework="numba")["items"][0][
        "speedup"
    ] == pytest.approx(2)
    before = server.db.read_bytes()
    assert cli("push", server.url).out == f"nothing new for {server.url}\n"
    assert server.db.read_bytes() == before

    db.batches.clear()  # The run is resumed, while its file is locked.
    pending.add(ours.pending, rows.joined(*db.cell("jax", *times(4)).batches))
    assert cli("push", server.url).out.startswith("added 0 runs, 1 cell and 3 trials")
    assert server.get("/api/cells", machine="twice")["total"] == 3


@pytest.mark.parametrize("name", ["format1.sql", "format3.sql"])
def test_a_database_of_an_earlier_format_is_pushed(name, server, cli):
    with contextlib.closing(sqlite3.connect("npbench.db")) as old:
        old.executescript((ROOT / "tests" / "results" / "store" / name).read_text())
    done = cli("push", server.url, "--json")
    assert done.code == 0 and done.json["trials"], done.err
    for cell in (cell for cell in cli("results", "--json").json if cell["origin"] != "imported"):
        there = server.get("/api/cells", run=cell["run"], benchmark=cell["benchmark"])["items"]
        assert cell["median_s"] in [one["median_s"] for one in there]


def test_a_real_run_leaves_its_folders_host_output_and_secrets_at_home(
    server, suite, cli, tmp_path, monkeypatch
):
    monkeypatch.setenv("LAB_PASSWORD", "shell-secret-1")
    descriptor = suite.framework(env={"LAB_DOOR": "descriptor-secret-2"})
    port = """
        import os
        def kernel(x, y):
            print("printed" + "-by-worker")
            raise ValueError(" ".join([os.environ["LAB_PASSWORD"], os.environ["LAB_DOOR"], __file__]))
    """
    suite.port(source=port)
    assert "descriptor-secret-2" in suite.run("--machine", "private").cells()["default"]["reason"]
    assert cli("push", server.url).code == 0
    reason = server.get("/api/cells", machine="private", framework="toy")["items"][0]["reason"]
    assert "REDACTED REDACTED …/axpy_toy.py" in reason
    host = json.dumps(
        {"host": cli("list", "runs", "--json").json[0]["environment"]["host"]}, separators=",:"
    )[1:-1]
    for private in (
        "shell-secret-1",
        "descriptor-secret-2",
        "printed-by-worker",
        str(tmp_path),
        str(ROOT),
        host,
    ):
        assert private not in dump(server.db)
        assert private in dump("npbench.db") or private == "shell-secret-1"  # That is never even stored.

    descriptor.unlink()
    with Store("npbench.db") as store:
        assert "descriptor-secret-2" not in json.dumps(outgoing.whole(store, store.resolve_run("last"), ()))


def test_ten_clients_push_at_once_while_others_read(server, home):
    for number in range(10):
        with Stored(f"{number}.db", start=EARLIER + number) as db:
            db.run("crowd").cell("numpy", *times(2)).cell("numba", *times(1))
    npbench.merge("0.db", db="9.db")  # Two of them bring the same run.
    done, together = threading.Event(), threading.Barrier(10)

    def push(number):
        together.wait()
        return npbench.push(server.url, db=f"{number}.db")

    def read(path):
        seen = set()
        while not done.wait(0.05):
            seen |= {run["cells"] for run in server.get(path, search="crowd")["items"]}
        return seen

    with ThreadPoolExecutor(12) as pool:
        readers = [pool.submit(read, "/api/runs") for _ in range(2)]
        try:
            added = list(pool.map(push, range(10)))
        finally:
            done.set()
    assert all(reader.result() <= {2} for reader in readers)
    assert [sum(one[table] for one in added) for table in ("runs", "cells", "trials")] == [10, 20, 60]
    assert [run["ok"] for run in server.get("/api/runs", search="crowd")["items"]] == [2] * 10


@pytest.mark.parametrize(
    ("table", "change", "cause"),
    [
        ("trials", {"status": "fine"}, "trials.5.status"),
        ("trials", {"median_s": -1.0}, "no time"),
        ("trials", {"samples_ns": '["1"]'}, "no list of times"),
        ("trials", {"settings": "{"}, "not JSON"),
        ("trials", {"metrics": '{"a":' * 40 + "1" + "}" * 40}, "32 levels"),
        ("trials", {"cell": "nobody's"}, "not in the upload"),
        ("trials", {"samples": 2**70}, "cannot be read"),
        ("trials", {"from_the_future": 1}, "upgrade the server"),
        ("cells", {"parameters": "[]"}, "no object"),
        ("cells", {"offered": '{"ports":1}'}, "cannot be read"),
        ("cells", {"origin": "imported"}, "merge"),
        ("runs", {"plan": '{"request":{}}'}, "cannot be read"),
        ("runs", {"started": time.time() + 1e7}, "future"),
    ],
)
def test_a_malformed_push_stores_nothing(table, change, cause, server, home):
    body, before = upload("malformed"), dump(server.db)
    body[table][-1] |= change
    answer = server.ask("/api/runs", "POST", json=body, headers=SIGNED)
    assert answer.status_code == 422 and cause in answer.json()["error"]
    assert dump(server.db) == before


def test_trials_cannot_join_another_run(server, home):
    body = upload("taken")
    assert server.ask("/api/runs", "POST", json=body, headers=SIGNED).json() == {
        "runs": 1,
        "cells": 2,
        "trials": 6,
    }
    body["runs"][0]["id"] = body["cells"][0]["run"] = body["cells"][1]["run"] = "another"
    assert "with another run" in server.ask("/api/runs", "POST", json=body, headers=SIGNED).json()["error"]


def begun(server, length, headers=SIGNED):
    """A connection on which only the head of an upload has been sent."""
    connection = http.client.HTTPConnection(server.url.removeprefix("http://"), timeout=60)
    connection.request("POST", "/api/runs", headers=headers | length)
    return contextlib.closing(connection)


def test_a_push_that_is_cut_off_stores_nothing(server, home):
    body, before = json.dumps(upload("cut")).encode(), dump(server.db)
    with begun(server, {"Content-Length": len(body) + 1}) as connection:
        connection.send(body)
    assert server.ask("/api/runs", "POST", data=body[:-200], headers=SIGNED).status_code == 422
    assert dump(server.db) == before


def test_size_and_token_are_checked_before_the_body_is_read(server):
    with begun(server, {"Content-Length": LIMIT + 1}) as connection:
        assert connection.getresponse().status == 413
    with begun(server, {"Content-Length": 10}, {"Authorization": "Bearer another-token"}) as connection:
        assert connection.getresponse().status == 401
    with begun(server, {"Transfer-Encoding": "chunked"}) as connection:
        connection.send(b"%x\r\n" % (2 * LIMIT) + b" " * (LIMIT + 1))
        assert connection.getresponse().status == 413


def test_runs_are_sent_in_parts_that_fit(server, cli):
    for number, samples in enumerate((25_000, 50_000, 25_000)):
        with Stored(samples=samples, start=EARLIER + number) as db:
            db.run("large").cell("numpy", 0.5)
    done = cli("push", server.url)
    assert done.code == 2 and "over the server's limit of 0.4 MB" in done.err
    assert done.out.startswith("added 2 runs")


def test_a_wrong_token_or_address_is_explained(server, cli, monkeypatch):
    upload("refused")
    assert "404" in cli("push", f"{server.url}/elsewhere").refusal()
    assert "hunter2" not in cli("push", server.url.replace("//", "//ann:hunter2@")).refusal()
    assert "should be like https://" in cli("push", server.url.removeprefix("http://")).refusal()
    with monkeypatch.context() as patch:
        patch.setattr("npbench.share.client.is_loopback", lambda host: False)
        assert "--allow-http" in cli("push", server.url).refusal()
    monkeypatch.setenv("NPBENCH_TOKEN", "another")
    assert "the token is wrong" in cli("push", server.url).refusal()
    monkeypatch.delenv("NPBENCH_TOKEN")
    assert "set NPBENCH_TOKEN" in cli("push", server.url).refusal()
    assert not server.get("/api/runs", search="refused")["total"]


def test_a_pull_request_is_judged_against_the_server(server, cli, monkeypatch):
    asked = {"plan": PLAN | {"request": {"preset": "S"}}}
    with Stored("main.db", start=EARLIER) as db:
        db.run("ci", label="main", **asked).cell("numba", *times(9)).cell(
            "numba", 1, benchmark="long_deleted"
        )
        db.run("ci", label="main", **asked).cell("numba", *times(1)).cell("numba", 1, benchmark="deleted_now")
        db.run("ci", label="main").cell("numba", *times(50), suite="another_teams")
        db.run("ci", label="branch").cell("numba", *times(2))
        db.run("laptop", label="main").cell("numba", *times(7))
    assert cli("push", server.url, "--db", "main.db").code == 0
    with Stored(start=db.now) as new:
        new.run("ci", label="main", **asked).cell("numba", *times(2))
    assert cli("push", server.url).code == 0  # It must not become its own base.
    monkeypatch.delenv("NPBENCH_TOKEN")

    done = cli("compare", f"{server.url}#main", "last", "--json")
    assert done.code == 1
    assert [(row["benchmark"], row["verdict"]) for row in done.json] == [
        ("deleted_now", "missing"),
        ("gemm", "slower"),
    ]
    assert done.json[1]["ratio"] == pytest.approx(2)
    assert npbench.compare(server.url, "last", benchmarks="gemm").verdict.tolist() == ["same"]
    assert (
        cli("compare", f"{server.url}#{db.runs[0]}", "last", "-b", "gemm", "--json").json[0]["verdict"]
        == "faster"
    )
    assert "127.0.0.1" not in cli("compare", server.url, "last", "--markdown").out
    assert 'did you mean "main"' in cli("compare", f"{server.url}#mian", "last").refusal()

    with Stored(start=new.now) as other:
        other.run("unheard-of").cell("numba", *times(1))
    done = cli("compare", server.url, "last")
    assert done.code == 3 and "no other run of the machine unheard-of" in done.err
