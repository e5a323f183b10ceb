"""Suites from folders, repositories and packages."""

import functools
import http.server
import json
import shutil
import threading

import pytest
from harness import Suite, call, write

from npbench.suites.catalog import Catalog
from npbench.suites.git import Remote


def git(folder, *arguments):
    done = call("git", "-C", folder, "-c", "user.name=t", "-c", "user.email=t@example.invalid", *arguments)
    assert done.code == 0, done.err
    return done.out.strip()


def commit(suite, benchmark):
    suite.benchmark(benchmark)
    git(suite.root, "add", ".")
    git(suite.root, "commit", "-m", benchmark)
    return git(suite.root, "rev-parse", "HEAD")


@pytest.fixture
def repository(suite):
    git(suite.root, "init", "-b", "main")
    commit(suite, "axpy")
    git(suite.root, "tag", "-a", "v1", "-m", "v1")
    return suite


def names(suite="lab"):
    return list(Catalog().entries("benchmark", suite))


def test_an_added_folder_runs_without_suite_until_it_is_removed(cli, suite):
    suite.port()
    added = cli("suite", "add", suite.root)
    assert added.code == 0 and "runs its code" in added.out
    done = cli("run", "-b", "axpy", "-f", "toy", "-r", 1, "--json")
    assert [(cell["suite"], cell["status"]) for cell in done.cells().values()] == [("lab", "ok")]
    assert cli("suite", "remove", "lab").code == 0
    assert (suite.root / "bench_info" / "axpy.json").exists()
    assert "unknown benchmark" in cli("run", "-b", "axpy").refusal()


def test_adding_a_suite_changes_the_meaning_of_no_name(cli, suite, tmp_path):
    checkout = Suite(tmp_path / "checkout", "npbench/benchmarks")
    for name in ("gemm", "axpy", "novel"):
        checkout.benchmark(name)
    checkout.framework("numpy")
    cli("suite", "add", suite.root)
    assert "names of 2 of its benchmarks" in cli("suite", "add", checkout.root).err
    catalog = Catalog()
    assert catalog.framework("numpy").suite == "builtin"
    taken = {spec.name: spec.suite for spec in catalog.benchmarks().specs}
    assert (taken["gemm"], taken["axpy"], taken["novel"]) == ("builtin", "lab", "checkout")
    assert catalog.benchmark("checkout:gemm").foreign
    assert [row["name"] for row in cli("list", "gemm", "--json").json] == ["gemm", "checkout:gemm"]
    assert [spec.name for spec in Catalog([suite.root]).benchmarks().specs] == ["axpy"]


def test_an_added_suite_adds_ports_but_replaces_none(cli, suite, tmp_path):
    write(suite.root / "suite.json", '{"id": "org.example.lab"}')
    ports = Suite(tmp_path / "ports")
    write(ports.root / "suite.json", '{"extends": ["org.example.lab"]}')
    own, _, extra = suite.port(), ports.port(), ports.port("extra")
    assert "unknown suite" in cli("suite", "add", ports.root).err
    cli("suite", "add", suite.root)
    files = cli("show", "axpy", "--json").json["files"]
    assert [file["path"] for file in files if file["role"] == "port for toy"] == [str(own), str(extra)]


@pytest.mark.parametrize("keys", [{"name": "lab"}, {"name": "other", "id": "x"}])
def test_a_given_copy_stands_in_for_an_added_suite(cli, suite, tmp_path, keys):
    write(suite.root / "suite.json", '{"id": "x"}')
    cli("suite", "add", suite.root)
    copy = shutil.copytree(suite.root, tmp_path / "copy")
    write(copy / "suite.json", json.dumps(keys))
    assert [one.root for one in Catalog([copy]).suites if one.name != "builtin"] == [copy]
    assert "remove that" in cli("suite", "add", copy).refusal()


@pytest.mark.parametrize("name", ["builtin", "../up", "a:b", ".hidden", ""])
def test_a_name_that_cannot_work_is_refused(cli, suite, name):
    assert "--name" in cli("suite", "add", suite.root, "--name", name).refusal()
    assert [row["name"] for row in cli("suite", "list", "--json").json] == ["builtin"]


@pytest.mark.parametrize("damage", ["vanished", "suite.json", "record"])
def test_a_broken_suite_stops_nothing_and_can_be_removed(cli, suite, data, damage):
    cli("suite", "add", suite.root)
    if damage == "vanished":
        shutil.rmtree(suite.root)
    else:
        write(suite.root / "suite.json" if damage == "suite.json" else data / "added" / "lab.json", "{")
    listed = cli("list", "--json")
    assert listed.code == 0 and listed.json and '"lab" is left out' in listed.err
    assert '"lab" is left out' in cli("run", "-b", "axpy").refusal()
    assert cli("suite", "list", "--json").json[-1]["problem"]
    assert cli("suite", "remove", "lab").code == 0 and not cli("list").err


def test_a_branch_moves_on_update_and_a_tag_or_a_commit_stays(cli, repository):
    url, first = repository.root.as_uri(), git(repository.root, "rev-parse", "HEAD")
    git(repository.root, "switch", "-c", "feature/x")
    commit(repository, "second")
    git(repository.root, "switch", "main")
    for name, revision in {
        "head": "",
        "tag": "@v1",
        "branch": "@feature/x",
        "pinned": f"@{first[:9]}",
    }.items():
        assert cli("suite", "add", url + revision, "--name", name).code == 0
    last = commit(repository, "third")
    git(repository.root, "switch", "feature/x")
    commit(repository, "fourth")
    git(repository.root, "switch", "main")
    assert names("head") == ["axpy"]
    assert cli("suite", "update").code == 0
    assert names("head") == ["axpy", "third"] and names("branch") == ["axpy", "fourth", "second"]
    assert names("tag") == names("pinned") == ["axpy"]
    assert cli("suite", "update", "tag@main").code == 0
    origin = cli("show", "tag:third", "--json").json["origin"]
    assert (origin["source"], origin["revision"], origin["commit"]) == (url, "main", last)


def test_a_failed_fetch_leaves_what_was_there(cli, repository, data):
    url = repository.root.as_uri()
    assert 'no branch, tag or commit "--v9"' in cli("suite", "add", f"{url}@--v9").refusal()
    assert "git failed" in cli("suite", "add", f"{url}-nowhere").refusal()
    assert cli("suite", "add", url).code == 0
    write(repository.root / "suite.json", "{")
    commit(repository, "second")
    assert f"{url}/suite.json: not valid JSON" in cli("suite", "update", "lab").refusal()
    assert names() == ["axpy"] and not list(data.glob(".draft*"))


def test_edits_in_a_clone_are_not_lost(cli, repository, data):
    cli("suite", "add", f"{repository.root}@v1")
    clone = data / "clones" / "lab"
    write(clone / "benchmarks" / "axpy" / "axpy_numpy.py", "# mine")
    assert all("has edits" in cli("suite", action, "lab").refusal() for action in ("update", "remove"))
    git(clone, "restore", ".")
    assert cli("suite", "remove", "lab").code == 0 and not clone.exists()


def test_new_files_and_commits_in_a_clone_are_not_lost(cli, repository, data):
    cli("suite", "add", f"{repository.root}@v1")
    clone = Suite(data / "clones" / "lab")
    write(clone.kernels / "axpy" / "__pycache__" / "axpy.pyc", "")
    assert cli("suite", "update", "lab").code == 0
    port = clone.port()
    assert "would be lost" in cli("suite", "update", "lab").refusal()
    commit(clone, "mine")
    assert "would be lost" in cli("suite", "remove", "lab").refusal() and port.exists()
    clone.root.rename(data / "saved")
    assert cli("suite", "update", "lab").code == 0 and names() == ["axpy"]


def test_credentials_are_neither_printed_nor_kept(cli, repository, data, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    git(tmp_path, "clone", "--bare", repository.root, "served/lab.git")
    git(tmp_path / "served" / "lab.git", "update-server-info")
    files = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), files) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        start = f"http://alice:s3cr%40t@127.0.0.1:{server.server_port}"
        calls = [
            cli("suite", "add", f"{start}/lab.git@v1"),
            cli("suite", "add", f"{start}/none.git?token=s3cr"),
            cli("suite", "add", f"{start}/lab.git".replace("%40", "/")),
            cli("suite", "remove", f"{start}/none.git"),
            cli("suite", "update"),
            cli("suite", "list"),
            cli("show", "axpy"),
        ]
        server.shutdown()
    assert [done.code for done in calls] == [0, 2, 2, 2, 0, 0, 0]
    said = [line for done in calls for line in (done.out + done.err).splitlines() if " - - [" not in line]
    kept = [path.read_text("latin-1") for path in data.rglob("*") if path.is_file()]
    assert not [text for text in said + kept if "s3cr" in text or "alice" in text]


@pytest.mark.parametrize(
    ("text", "public", "revision"),
    [
        ("https://host.invalid/a/lab.git", "https://host.invalid/a/lab.git", ""),
        ("git+https://me:p@ss@host.invalid/lab@a/b", "https://host.invalid/lab", "a/b"),
        ("https://host.invalid/@me/lab", "https://host.invalid/@me/lab", ""),
        ("ssh://git@host.invalid:22/lab.git@v1", "ssh://git@host.invalid:22/lab.git", "v1"),
        ("git@host.invalid:me/lab.git", "git@host.invalid:me/lab.git", ""),
        ("git@host.invalid:lab.git@v1", "git@host.invalid:lab.git", "v1"),
    ],
)
def test_a_user_is_not_taken_for_a_revision(text, public, revision):
    remote = Remote.parse(text)
    assert (remote.public, remote.revision, remote.name) == (public, revision, "lab")


def test_a_packages_suite_is_found_without_importing_it(cli, tmp_path, monkeypatch):
    site = tmp_path / "site"
    packed = Suite(site / "maker" / "suite")
    packed.benchmark(reference="raise SystemExit(9)", tags=["theirs"])
    write(site / "maker" / "__init__.py", "raise SystemExit(9)")
    write(site / "maker-1.2.dist-info" / "METADATA", "Name: maker\nVersion: 1.2\n")
    points = "[npbench.suites]\nmade = maker.suite\ngone = maker.nothing\n"
    write(site / "maker-1.2.dist-info" / "entry_points.txt", points)
    monkeypatch.syspath_prepend(site)
    listed = cli("list", "@theirs", "--json")
    assert [(row["name"], row["suite"]) for row in listed.json] == [("axpy", "made")]
    assert listed.code == 0 and '"gone" is left out' in listed.err
    assert cli("show", "axpy", "--json").json["origin"]["source"] == "maker 1.2"
    assert "uninstall that package" in cli("suite", "remove", "made").refusal()


def test_a_suite_may_hold_only_models(cli, tmp_path):
    write(tmp_path / "models" / "model_info" / "net.yml", "name: net")
    assert "1 model" in cli("suite", "add", tmp_path / "models").out


def test_an_added_suites_broken_descriptor_does_not_spoil_a_tag(cli, suite):
    assert cli("suite", "add", suite.root).code == 0
    write(suite.root / "bench_info" / "axpy.json", "{")
    assert Catalog().benchmarks(["@quick"]).problems == []
    assert Catalog().benchmarks(["axpy"]).problems
