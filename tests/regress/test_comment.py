"""`npbench comment`, against a server on loopback that answers as GitHub's documentation says."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest
from harness import npbench

from npbench.cli import main
from npbench.regress import github as client

TOKEN = "made-up-token-for-tests"
NOW = 1_800_000_000
MARKER = "<!-- npbench: default -->"
COMMENTS = "/repos/acme/lab/issues/7/comments"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        sent = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.requests.append((self.command, urlsplit(self.path).path))
        status, headers, answer = self.server.answer(self, json.loads(sent or "{}"))
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_POST = do_PATCH = do_GET

    def log_message(self, *arguments):
        pass


class FakeGitHub(HTTPServer):
    """`scripted` has answers by method and path, which are given first, once each."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.login, self.comments, self.requests, self.scripted = "github-actions[bot]", [], [], {}
        self.gists, self.gist_token, self.private = [], TOKEN, False
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def add(self, login, body):
        number = len(self.comments)
        url = f"{self.url}/comment/{number}"
        self.comments.append(
            {"id": number, "user": login and {"login": login}, "body": body, "html_url": url}
        )
        return self.comments[-1]

    def answer(self, request, sent):
        url = urlsplit(request.path)
        if waiting := self.scripted.get((request.command, url.path)):
            return waiting.pop(0)
        if url.path == "/gists":
            if request.headers["authorization"] != f"Bearer {self.gist_token}":
                return 403, {}, {"message": "Resource not accessible by integration"}
            self.gists.append(sent)
            return 201, {}, {"html_url": f"{self.url}/gist/{len(self.gists)}"}
        if request.headers["authorization"] != f"Bearer {TOKEN}":
            return 401, {}, {"message": "Bad credentials"}
        if url.path == "/repos/acme/lab":
            return 200, {}, {"private": self.private}
        if url.path == "/user":
            refusal = 403, {}, {"message": "Resource not accessible by integration"}
            return refusal if self.login.endswith("[bot]") else (200, {}, {"login": self.login})
        if request.command == "PATCH":
            comment = self.comments[int(url.path.removeprefix("/repos/acme/lab/issues/comments/"))]
            comment.update(sent)
            return 200, {}, comment
        if url.path not in (COMMENTS, "/repositories/1/issues/7/comments"):
            return 404, {}, {"message": "Not Found"}
        if request.command == "POST":
            return 201, {}, self.add(self.login, sent["body"])
        page = int(parse_qs(url.query).get("page", [1])[0])
        links = {"prev": page - 1} | ({"next": page + 1} if page * 100 < len(self.comments) else {})
        link = ", ".join(
            f'<{self.url}/repositories/1/issues/7/comments?page={to}>; rel="{rel}"'
            for rel, to in links.items()
        )
        return 200, {"Link": link}, self.comments[(page - 1) * 100 : page * 100]


@pytest.fixture
def other():
    with FakeGitHub() as server:
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def github(home, monkeypatch):
    """The environment of a workflow, whose API is ours. Waits are recorded in place of being slept."""
    with FakeGitHub() as server:
        for name in ("GH_TOKEN", "BUILDKITE_PULL_REQUEST", "BUILDKITE_COMMIT", "GITHUB_EVENT_PATH"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv("GIST_TOKEN", raising=False)
        monkeypatch.setenv("GITHUB_API_URL", server.url)
        monkeypatch.setenv("GITHUB_TOKEN", TOKEN + "\n")
        monkeypatch.setenv("GITHUB_REPOSITORY", "acme/lab")
        monkeypatch.setenv("GITHUB_REF", "refs/pull/7/merge")
        (home / "report.md").write_text("new")
        server.waits = []
        monkeypatch.setattr(client, "time", SimpleNamespace(time=lambda: NOW, sleep=server.waits.append))
        yield server
        server.shutdown()


@pytest.fixture
def comment(capsys):
    def post(*flags, code=0, file="report.md"):
        assert main(["comment", file, *flags]) == code
        printed = "".join(capsys.readouterr())
        assert TOKEN not in printed
        return printed

    return post


def bodies(server):
    return [one["body"] for one in server.comments]


def test_a_piped_report_is_posted_and_then_updated(github):
    for text, verb in (("first µs", "posted"), (f"second {TOKEN}", "updated")):
        done = npbench("comment", input=text)
        assert (done.code, done.out) == (0, f"{verb} {github.url}/comment/0\n"), done.err
    assert bodies(github) == [f"{MARKER}\nsecond ***"]


@pytest.mark.parametrize("login", ["github-actions[bot]", "alice"])
def test_only_its_own_comment_is_updated_however_many_pages_precede_it(github, comment, login):
    github.login = login
    for author in ("mallory", "other-app[bot]", None) * 80:
        github.add(author, f"{MARKER}\nforged")
    github.add(login, f"> {MARKER}\n> quoted")
    github.add(login, "<!-- npbench: gpu -->\nanother job's")
    github.add(login, f"{MARKER}\r\nold, and edited in a browser")
    before = bodies(github)
    comment()
    assert bodies(github) == [*before[:-1], f"{MARKER}\nnew"]
    comment("--key", "gpu")
    assert bodies(github)[-2:] == ["<!-- npbench: gpu -->\nnew", f"{MARKER}\nnew"]


def test_the_comment_names_the_commit_that_was_built(github, comment, home, monkeypatch):
    monkeypatch.setenv("BUILDKITE_COMMIT", "b" * 40)
    comment()
    assert bodies(github) == [f"{MARKER}\nnew\n\nThis result is for commit {'b' * 40}."]
    (home / "event.json").write_text(json.dumps({"pull_request": {"head": {"sha": "a" * 40}}}))
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(home / "event.json"))
    comment()
    assert "a" * 40 in bodies(github)[0]
    comment("--commit", "c0ffee1")
    assert bodies(github)[0].endswith("commit c0ffee1.")


def test_an_earlier_all_clear_does_not_outlive_a_gate_that_failed_or_died(github, comment, home, capsys):
    assert main(["gate", "no-such-side", ".", "--markdown"]) == 2
    for text, code, told in ((capsys.readouterr().out, 0, "no-such-side"), ("", 2, "log")):
        github.comments.clear()
        github.add(github.login, f"{MARKER}\n### npbench: no regression found")
        (home / "report.md").write_text(text)
        comment(code=code)
        (body,) = bodies(github)
        assert "no result" in body and told in body and "no regression" not in body


LONG = (
    f"### 9 regressions {TOKEN}\n\n| name |\n|---|\n" + "| é and a long name |\n" * 9000 + "\n- Note: last\n"
)


def test_a_long_comment_keeps_its_summary_and_links_to_the_whole(github, comment, home):
    comment()
    assert github.gists == []
    (home / "report.md").write_text(LONG, encoding="utf-8")
    github.scripted["GET", COMMENTS] = [(502, {}, {})]
    comment()
    (body,), (gist,) = bodies(github), github.gists
    assert len(body.encode()) < 65_536 and "### 9 regressions" in body and "- Note: last" in body
    assert f"{9000 - body.count('| é'):,} rows left out" in body
    assert body.endswith(f"[The whole table]({github.url}/gist/1)")
    assert (gist["public"], gist["files"]["npbench.md"]["content"]) == (False, LONG.replace(TOKEN, "***"))


@pytest.mark.parametrize("private", [False, True])
def test_a_gist_may_take_a_token_of_its_own(github, comment, home, monkeypatch, private):
    (home / "report.md").write_text("gist-token " + "prose " * 20_000)
    github.private, github.gist_token = private, TOKEN if private else "gist-token"
    assert "GIST_TOKEN" in comment()
    assert github.gists == [] and bodies(github)[0].endswith("left out for GitHub's size limit.")
    monkeypatch.setenv("GIST_TOKEN", "gist-token")
    github.gist_token = "gist-token"
    comment()
    assert "/gist/1" in bodies(github)[0] and "gist-token" not in f"{bodies(github)}{github.gists}"


def test_another_apps_token_is_told_to_name_itself(github, comment):
    github.login = "perf[bot]"
    assert "--author 'perf[bot]'" in comment()
    assert "updated" in comment("--author", "perf[bot]")


def test_a_comment_deleted_meanwhile_is_posted_again(github, comment):
    github.add(github.login, MARKER)
    github.scripted["PATCH", "/repos/acme/lab/issues/comments/0"] = [(404, {}, {"message": "Not Found"})]
    assert "posted" in comment()


def test_rate_limits_are_waited_out_as_github_says(github, comment):
    exhausted = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(NOW + 100)}
    secondary = {"message": "You have exceeded a secondary rate limit."}
    github.scripted["GET", "/user"] = [(403, {}, secondary), (429, {}, {}), (403, exhausted, {})]
    github.scripted["POST", COMMENTS] = [(429, {"Retry-After": "7"}, secondary)]
    comment()
    assert github.waits == [60, 120, 101, 7]
    assert len(github.comments) == 1


def test_it_gives_up_on_a_long_wait_or_a_lasting_outage(github, comment):
    github.scripted["GET", COMMENTS] = [(403, {"Retry-After": "3000"}, {})] + [(502, {}, "<html>")] * 9
    assert "try again in 3,000 s" in comment(code=2)
    assert "gave up after 5 tries" in comment(code=2)
    assert github.waits == [1, 2, 4, 8]


def test_a_server_that_hangs_up_is_tried_again(github, comment, monkeypatch):
    monkeypatch.setattr(Handler, "do_GET", lambda request: None)
    assert "gave up after 5 tries" in comment(code=2)


def test_a_post_that_fails_after_taking_effect_is_not_repeated(github, comment):
    github.add(github.login, f"{MARKER}\nnew")
    github.scripted = {("GET", COMMENTS): [(200, {}, [])], ("POST", COMMENTS): [(502, {}, {})]}
    comment()
    assert len(github.comments) == 1


@pytest.mark.parametrize(
    ("status", "answer", "told"),
    [
        (401, {"message": f"Bad credentials: {TOKEN}"}, "expired"),
        (403, {"message": "Resource not accessible by integration"}, "pull-requests: write"),
        (404, {"message": "Not Found"}, "--repo"),
        (422, {"message": "Validation Failed", "errors": [{"message": "Body is\ntoo long"}]}, "is too long"),
        (200, "<html>", "not that of GitHub's API"),
    ],
)
def test_a_refusal_is_one_line_and_is_not_retried(github, comment, status, answer, told):
    github.scripted["POST", COMMENTS] = [(status, {}, answer)]
    (line,) = comment(code=2).splitlines()
    assert told in line
    assert github.requests.count(("POST", COMMENTS)) == 1


@pytest.mark.parametrize("status", [301, 302, 307])
def test_a_renamed_repository_is_followed_with_the_same_request(github, comment, status):
    github.scripted["POST", COMMENTS] = [(status, {"Location": "/repositories/1/issues/7/comments"}, {})]
    comment()
    assert bodies(github) == [f"{MARKER}\nnew"]


def test_no_redirect_link_or_proxy_takes_the_token_elsewhere(github, other, comment, monkeypatch):
    monkeypatch.setenv("http_proxy", other.url)
    monkeypatch.setenv("no_proxy", "")
    for answer in [(302, {"Location": other.url}, {}), (200, {"Link": f'<{other.url}>; rel="next"'}, [])]:
        github.scripted["GET", COMMENTS] = [answer]
        assert "another host" in comment(code=2)
    assert other.requests == github.comments == []


def test_endless_redirects_and_pages_end(github, comment):
    github.scripted["GET", COMMENTS] = [(302, {"Location": COMMENTS}, {})] * 6
    assert "redirected" in comment(code=2)
    github.scripted["GET", COMMENTS] = [(200, {"Link": f'<{COMMENTS}>; rel="next"'}, [])] * 100
    assert "pages" in comment(code=2)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_read(github, comment, home, encoding):
    (home / "report.md").write_bytes("### 1 µs\r\nfine".encode(encoding))
    comment()
    assert bodies(github) == [f"{MARKER}\n### 1 µs\nfine"]


def test_bad_input_is_refused_before_any_request(github, comment, home, monkeypatch):
    for content, told in [(b"x" * 10_000_001, "limit"), (b"\xe9t\xe9", "UTF-8")]:
        (home / "bad.md").write_bytes(content)
        assert told in comment(code=2, file="bad.md")
    assert "No such file" in comment(code=2, file="missing.md")
    for flag, value in [("--repo", "acme/.."), ("--pr", "7/x"), ("--key", "a --> b"), ("--commit", "@all")]:
        assert flag in comment(flag, value, code=2)
    assert "secret" not in comment("--api-url", github.url.replace("//", "//me:secret@"), code=2)
    monkeypatch.setattr(client, "_LOOPBACK", ())  # So that our server counts as a remote one.
    assert "plain http" in comment(code=2)
    monkeypatch.setenv("GITHUB_TOKEN", f"{TOKEN}\nmore")
    assert "GITHUB_TOKEN" in comment(code=2)
    monkeypatch.delenv("GITHUB_TOKEN")
    assert "no token" in comment(code=2)
    monkeypatch.setenv("GITHUB_REF", "refs/heads/main")
    monkeypatch.setenv("BUILDKITE_PULL_REQUEST", "false")
    assert "not the build of a pull request" in comment(code=2)
    assert github.requests == []
