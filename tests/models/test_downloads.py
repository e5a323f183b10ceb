"""Downloads from a web server and from a stand-in for Hugging Face, both on loopback."""

import concurrent.futures
import hashlib
import http.server
import re
import subprocess
import sys
import threading
import time

import pytest
from harness import ROOT
from model_kit import DATASET, MODEL, manifest, scaling

import npbench
from npbench import cache
from npbench.models.hooks import Failure
from npbench.models.manifest import Manifest
from npbench.models.weights import Fetcher

COMMIT = "ab" * 20
GRAPH = scaling()
# In a process of its own, because the Hub's client reads its environment once.
FETCH = """
import sys
from pathlib import Path
from npbench.models.hooks import Failure
from npbench.models.manifest import Manifest
from npbench.models.weights import Fetcher
for address in sys.argv[1:]:
    beats = []
    try:
        path = Fetcher(Manifest("", {}, {}), Path(), lambda: beats.append(1)).file(address)
        print(path.name, path.stat().st_size, len(beats), path.is_symlink())
    except Failure as error:
        print(error)
"""


@pytest.fixture
def server(home, monkeypatch):
    """Serves `files`, each in four pieces, and calls `pause` before a piece."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            served.paths.append(self.path)
            if (content := served.files.get(self.path)) is None:
                self.send_error(404)
                return b""
            self.send_response(200)
            if served.sized:
                self.send_header("Content-Length", str(len(content)))
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            self.send_header("X-Repo-Commit", COMMIT)
            self.end_headers()
            return content

        def do_GET(self):
            content = self.do_HEAD()
            for piece in range(4):
                served.pause()
                self.wfile.write(content[len(content) * piece // 4 : len(content) * (piece + 1) // 4])

        def log_message(self, *arguments):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as served:
        served.files, served.paths, served.pause, served.sized = {}, [], lambda: None, True
        served.url = f"http://127.0.0.1:{served.server_port}"
        for name in ("HF_HUB_OFFLINE", "HF_HUB_CACHE", "HF_TOKEN"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("HF_ENDPOINT", served.url)
        monkeypatch.setenv("HF_HOME", str(home / "hub"))
        monkeypatch.setenv("NPBENCH_CACHE", str(home / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
        yield served
        served.shutdown()


def python(*arguments):
    return subprocess.run(
        [sys.executable, "-c", *arguments], capture_output=True, text=True, check=True
    ).stdout


def fetch(address, beat=lambda: None):
    return Fetcher(Manifest("", {}, {}), ROOT, beat).file(address)


def test_the_hubs_addresses_are_read_as_the_hub_reads_them(server):
    server.files = {
        "/datasets/lab/words/resolve/main/dev/a%231.json": b"1",
        "/lab/net/resolve/refs%2Fpr%2F3/model.onnx": b"22",
        "/lab/net/resolve/v1/large.bin": bytes(21 * 2**20),
    }
    wrong = ("hf://lab/net", "hf://model.onnx", "hf://buckets/lab/b/file", "hf://lab/net/absent")
    right = (
        "hf://datasets/lab/words/dev/a#1.json",
        "hf://lab/net@refs/pr/3/model.onnx",
        "hf://lab/net@v1/large.bin",
    )
    lines = python(FETCH, *right, *wrong).splitlines()
    assert lines[:3] == ["a#1.json 1 1 False", "model.onnx 2 1 False", f"large.bin {21 * 2**20} 3 False"]
    assert [line.split(": ")[0] for line in lines[3:]] == list(wrong)
    assert all("OWNER/NAME" in line for line in lines[3:6]) and "404" in lines[6]


def test_what_another_program_left_in_hf_home_runs_offline(server, home, monkeypatch):
    server.files = {"/lab/net/resolve/main/model.onnx": GRAPH}
    python("import huggingface_hub; huggingface_hub.hf_hub_download('lab/net', 'model.onnx')")
    server.paths.clear()
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    model = manifest(home / "m.yml", DATASET | MODEL | {"model": {"graph_path": "hf://lab/net/model.onnx"}})
    table = npbench.infer(model, accuracy=True, threads=1)
    assert list(table.status) == ["ok"], table.reason[0]
    pinned, missing = python(FETCH, f"hf://lab/net@{COMMIT}/model.onnx", "hf://lab/net/other").splitlines()
    assert pinned.startswith(f"model.onnx {len(GRAPH)} ") and "is not in HF_HOME" in missing
    assert not server.paths


def test_a_download_serves_a_machine_with_another_cpu(server, monkeypatch):
    server.files = {"/model.onnx": GRAPH}
    first = fetch(f"{server.url}/model.onnx")
    monkeypatch.setattr(cache, "cpu_identity", lambda: "another")
    assert fetch(f"{server.url}/model.onnx") == first and len(server.paths) == 1


def test_a_download_of_unknown_size_and_whoever_waits_for_it_both_beat(server):
    server.files, server.sized = {"/large": bytes(2**18)}, False
    started, waited, beats = threading.Event(), threading.Event(), []
    server.pause = lambda: (started.set(), waited.wait(5))
    with concurrent.futures.ThreadPoolExecutor() as pool:
        first = pool.submit(fetch, f"{server.url}/large", lambda: beats.append(1))
        assert started.wait(30)
        assert fetch(f"{server.url}/large", waited.set) == first.result()
    assert waited.is_set() and len(beats) >= 4 and len(server.paths) == 1


def test_a_failed_download_shows_no_credentials(server, capfd):
    address = server.url.replace("//", "//me:hunter2@") + "/absent?token=hunter2"
    with pytest.raises(Failure, match="HTTP 404") as caught:
        fetch(address)
    assert "hunter2" not in str(caught.value) + capfd.readouterr().err
    with pytest.raises(Failure, match="give a path, an HTTP or HTTPS URL"):
        fetch("s3://bucket/model.onnx")


@pytest.mark.services
def test_a_hooks_long_download_outlasts_the_limit(server, home):
    server.files = {"/data": bytes(2**18), "/model.onnx": GRAPH}
    fetch(f"{server.url}/model.onnx")
    server.pause = lambda: time.sleep(3)
    init = DATASET["init"].replace("    return", f"    fetch('{server.url}/data')\n    return")
    keys = {"init": init, "model": {"graph_path": f"{server.url}/model.onnx"}}
    table = npbench.infer(manifest(home / "m.yml", DATASET | MODEL | keys), accuracy=True, compile_timeout=8)
    assert list(table.status) == ["ok"], table.reason[0]


def test_built_in_models_pin_a_commit():
    texts = [path.read_text("utf-8") for path in (ROOT / "model_info").rglob("*.yml")]
    addresses = re.findall(r"hf://\S+", "\n".join(texts))
    assert addresses and all(re.search(r"@[0-9a-f]{40}\b", address) for address in addresses)
