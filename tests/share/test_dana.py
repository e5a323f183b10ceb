"""`push --dana`, against a mock on loopback that keeps the rules of Dana's API."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from harness import call
from servers import TOKEN
from stored import Stored

INFOS = {"hash", "abbrevHash", "authorName", "authorEmail", "subject"}
ANALYSIS = {"benchmark": {"range": "5%", "required": 3, "trend": "smaller"}}


class Dana(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        name = self.path.removeprefix("/apis/")
        allowed = self.headers["Authorization"] == f"Bearer {TOKEN}"
        self.send_response(200 if allowed else 401)
        self.end_headers()
        if allowed:
            error = "project not found" if body["projectId"] != "lab" else getattr(self, name)(body)
            self.wfile.write((error or f"{name} successfull").encode())

    def addBuild(self, body):
        number, infos = body["build"]["buildId"], body["build"]["infos"]
        if type(number) is not int or not INFOS <= infos.keys():
            return "bad build"
        if number in self.server.builds and not body.get("override"):
            return "build exists"
        self.server.builds[number] = infos

    def addSerie(self, body):
        if body["analyse"] != ANALYSIS or (
            body["serieId"] in self.server.series and not body.get("override")
        ):
            return "bad serie"
        self.server.series.setdefault(body["serieId"], {})

    def addSample(self, body):
        for sample in body.get("samples") or [body["sample"]]:
            values, number = self.server.series.get(body["serieId"]), sample["buildId"]
            if (
                values is None
                or number not in self.server.builds
                or (number in values and not body.get("override"))
            ):
                return "bad sample"
            if type(sample["value"]) is not int or not sample["value"]:
                return "bad value"
            values[number] = sample["value"]

    def log_message(self, *arguments):
        pass


@pytest.fixture
def dana(monkeypatch):
    monkeypatch.setenv("DANA_TOKEN", TOKEN)
    with HTTPServer(("127.0.0.1", 0), Dana) as server:
        server.builds, server.series, server.url = {}, {}, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def commits(home):
    git = ("git", "-c", "user.name=Tester", "-c", "user.email=tester@example.invalid")
    call(*git, "init")
    for subject in ("one", "two", "three"):
        call(*git, "commit", "--allow-empty", "-m", subject)
    found = call(*git, "rev-list", "--reverse", "HEAD").out.split()
    with Stored() as db:
        db.run(git_commit=found[2]).cell("numba", 0.009, variant="prange")
        db.run(git_commit=found[2]).cell("numba", 0.003, variant="prange").cell(
            "jax", 0.5, status="unchecked"
        )
        db.run(git_commit=found[0][:9]).cell("numba", 0.001, variant="prange").cell(
            "numpy", 0.002, dtype="float32"
        )
        db.run(git_commit=f"{found[1]}-dirty").cell("numba", 0.7, variant="prange")
        db.run(git_commit=found[1]).cell("numba", "invalid", variant="prange")
    return found


def test_builds_follow_the_commits_and_values_are_nanoseconds(dana, commits, cli):
    for _ in range(2):
        done = cli("push", dana.url, "--dana", "lab")
        assert (done.code, done.out) == (0, f"sent 2 builds, 2 series and 3 samples to {dana.url}\n")
        assert dana.series == {
            "gemm [S, 2 threads] (lab) numba|prange @ m": {1: 1_000_000, 3: 3_000_000},
            "gemm [S, float32, 2 threads] (lab) numpy @ m": {1: 2_000_000},
        }
    assert {number: (infos["hash"], infos["subject"]) for number, infos in dana.builds.items()} == {
        1: (commits[0], "one"),
        3: (commits[2], "three"),
    }
    assert "1 run of uncommitted changes" in done.err and "2 cells that failed or went unchecked" in done.err


def test_a_refusal_is_an_error_though_its_status_is_200(dana, commits, cli, monkeypatch):
    assert (
        "refused addBuild for the project other: project not found"
        in cli("push", dana.url, "--dana", "other").refusal()
    )
    monkeypatch.setenv("DANA_TOKEN", "another")
    assert "set DANA_TOKEN" in cli("push", dana.url, "--dana", "lab").refusal()


def test_a_shallow_clone_would_number_its_builds_wrongly(dana, commits, cli, home):
    call("git", "clone", "--depth=1", home.as_uri(), "shallow")
    assert "--unshallow" in cli("push", dana.url, "--dana", "lab", "--suite", "shallow").refusal()
    assert not dana.builds
