"""Reading from a real `npbench serve`."""

import json
import re
import socket

import pytest
from harness import Suite, call, write
from servers import EARLIER, TOKEN, serving
from stored import Stored

PRIVATE = ("/home/ann", "anns-laptop", "what it printed", "descriptor-secret", "hunter2")


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """A suite each of whose files would leave a trace if it were run."""
    suite = Suite(tmp_path_factory.mktemp("suites") / "lab")
    trace = f"open({str(suite.root / 'ran')!r}, 'w')\n"
    suite.benchmark(reference=trace, initialiser=trace, tags=["ours"])
    suite.port(source=trace)
    write(suite.root / "toy.py", trace)
    env = {"LAB_DOOR": "descriptor-secret", "OMP_PLACES": "cores"}
    suite.framework(env=env, **{"class": "toy.py:Toy", "full_name": "https://ann:hunter2@example.invalid"})
    return suite.root


@pytest.fixture(scope="module")
def server(lab):
    with Stored(lab.parent / "team.db", start=EARLIER) as db:
        for number, seconds in enumerate([1] * 5 + [2] * 5):
            db.run(label=f"night/{number}", git_commit=f"c{number}", environment={"host": "anns-laptop"})
            for name in ("axpy", "gemm"):
                db.cell("numpy", 4, 4.01, 3.99, benchmark=name)
                db.cell(
                    "numba", *(seconds * k if name == "gemm" else k for k in (1, 1.01, 0.99)), benchmark=name
                )
        db.cell("jax", "error", reason="/home/ann/lab/x.py on anns-laptop", output="what it printed")
    with serving(db.path, "--suite", lab, "--name", "results.example.invalid", token="") as served:
        yield served


def test_it_listens_on_loopback_and_only_reads(server):
    assert server.url.startswith("http://127.0.0.1:")
    for path in ("/api/runs", "/api/lacking"):
        for token in (TOKEN, ""):
            answer = server.ask(path, "POST", json={}, headers={"Authorization": f"Bearer {token}".strip()})
            assert answer.status_code == 403 and "NPBENCH_TOKEN" in answer.json()["error"]
    assert server.ask("/api/runs", headers={"Host": "other.example.invalid"}).status_code == 421
    assert server.ask("/api/runs", headers={"Host": "results.example.invalid"}).status_code == 200


def test_cells_are_those_of_the_command_line_filtered_and_paged(server, cli):
    expected = cli("results", "--db", server.db, "-f", "num*", "--json").json
    pages = [server.get("/api/cells", framework="num*", limit=3, offset=offset) for offset in (0, 3)]
    assert [page["total"] for page in pages] == [4, 4]
    assert pages[0]["items"] + pages[1]["items"] == expected
    assert [cell["framework"] for cell in server.get("/api/cells", status="error")["items"]] == ["jax"]
    assert {cell["benchmark"] for cell in server.get("/api/cells", benchmark="@ours")["items"]} == {"axpy"}
    (cell,) = server.get("/api/cells", run="night/0", benchmark="gemm", framework="numba")["items"]
    assert cell["speedup"] == pytest.approx(4, rel=1e-3)


def test_history_comparisons_and_runs(server, cli):
    (series,) = server.get("/api/history", regressed=True)["items"]
    assert (series["benchmark"], series["regressions"][0]["commits"]) == ("gemm", "c4..c5")
    assert not server.get("/api/history", regressed=True, threshold=150)["total"]
    compared = server.get("/api/comparison", base="night/0", new="night/8", limit=2)
    assert compared["failed"] and compared["total"] == 4
    assert compared["items"] == cli("compare", "night/0", "night/8", "--db", server.db, "--json").json[:2]
    assert [run["label"] for run in server.get("/api/runs", limit=2)["items"]] == ["night/9", "night/8"]
    assert server.get("/api/runs/night/3")["hardware"]["cpu"] == "Some CPU"


def test_suites_are_searched_and_shown_without_running_them(server, lab):
    assert [one["name"] for one in server.get("/api/benchmarks", search="@ours")["items"]] == ["axpy"]
    assert server.get("/api/benchmarks/axpy")["descriptor"]["func_name"] == "kernel"
    assert "toy" in [one["name"] for one in server.get("/api/frameworks")["items"]]
    assert server.get("/api/frameworks/toy")["descriptor"]["env"] == {"OMP_PLACES": "cores"}
    assert "digits" in [one["name"] for one in server.get("/api/models", search="digits")["items"]]
    assert server.get("/api/models/digits")["kind"] == "model"
    assert not (lab / "ran").exists()


def test_nothing_private_is_shown(server, lab):
    paths = "/ /api/cells /api/history /api/runs /api/runs/last /api/frameworks /api/frameworks/toy".split()
    answers = [
        server.ask(path) for path in (*paths, "/api/comparison?base=night/0&new=last", "/api/benchmarks/axpy")
    ]
    answers.append(server.ask("/api/base", "POST", json={"machines": ["m"]}))
    for answer in answers:
        assert answer.status_code == 200, answer.text
        assert not [text for text in (*PRIVATE, str(lab.parent)) if text in answer.text], answer.url


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("/api/cells?benchmark=gem", 404, 'did you mean "gemm"'),
        ("/api/cells?machine=x", 404, 'the server\'s database has no cells with machine "x"'),
        ("/api/cells?bench=gemm", 422, "query.bench"),
        ("/api/cells?limit=1001", 422, "1000"),
        ("/api/history?threshold=nan", 422, "threshold"),
        ("/api/comparison?base=team.db&new=last", 404, 'has no run "team.db"'),
        ("/api/benchmarks/nothing", 404, "no benchmark is called"),
        ("/?run=nothing", 404, "has no run"),
    ],
)
def test_a_wrong_question_gets_its_cause(path, status, cause, server):
    answer = server.ask(path)
    assert answer.status_code == status and cause in answer.json()["error"]


def test_the_description_has_every_address_and_every_schema(server):
    described = server.get("/openapi.json")
    kinds = ("benchmarks", "frameworks", "models", "runs", "cells", "history", "comparison")
    assert {f"/api/{kind}" for kind in kinds} <= described["paths"].keys()
    schemas = described["components"]["schemas"]
    assert set(re.findall(r'"#/components/schemas/([^"]+)"', json.dumps(described))) <= schemas.keys()
    assert schemas["Cell"]["properties"].keys() == server.get("/api/cells")["items"][0].keys()
    assert described["paths"]["/api/runs"]["post"]["security"]


def test_the_scoreboard_is_the_report_of_the_moment_over_https(cli, home, monkeypatch):
    names = ("-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1")
    key = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "key.pem")
    assert call("openssl", "req", "-x509", *key, *names, "-out", "cert.pem").code == 0
    write(home / "both.pem", (home / "cert.pem").read_text() + (home / "key.pem").read_text())
    monkeypatch.setenv("NPBENCH_TOKEN", TOKEN)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving(home / "team.db", "--certificate", "both.pem") as server:

        def page(path="/", **headers):
            return server.ask(path, verify="cert.pem", headers=headers)

        assert "no results yet" in page().text
        with Stored(start=EARLIER) as db:
            db.run().cell("numpy", 2).cell("numba", 1)
        assert "certificate verify failed" in cli("push", server.url).refusal()
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", "cert.pem")
        assert cli("push", server.url).code == cli("report", "--db", server.db).code == 0
        assert page().content == (home / "report.html").read_bytes()
        unchanged = {"If-None-Match": page().headers["ETag"]}
        assert page(**unchanged).status_code == 304
        assert "location.reload(), 30000" in page("/?refresh=30").text
        with Stored(server.db, start=db.now) as db:  # as `npbench run` on the server would
            db.run().cell("numpy", 2, benchmark="newcomer")
        assert "newcomer" in page(**unchanged).text


def test_a_server_that_cannot_start_says_why(cli, monkeypatch, home):
    monkeypatch.delenv("NPBENCH_TOKEN", raising=False)
    assert "no such database" in cli("serve", "--port", 0).refusal()
    monkeypatch.setenv("NPBENCH_TOKEN", "short")
    assert "16 characters" in cli("serve", "--port", 0).refusal()
    monkeypatch.setenv("NPBENCH_TOKEN", TOKEN)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "already in use" in cli("serve", "--port", taken.getsockname()[1]).refusal()
    assert not list(home.iterdir())
    assert "a certificate and its key" in cli("serve", "--port", 0, "--certificate", "none.pem").refusal()
