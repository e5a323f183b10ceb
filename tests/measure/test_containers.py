"""Workers in containers, under the real Podman and in an image that is made here."""

import json
import os
import shutil
import signal
import subprocess
import sys
import uuid
import zipfile
from pathlib import Path

import psutil
import pytest
from harness import Suite, call, npbench, start, wait_until, write
from images import write_root
from model_kit import doubler

import npbench as api
from npbench.measure.images import Image

services = pytest.mark.services

ONLY_INSIDE = """
    import importlib.util, os, socket

    assert importlib.util.find_spec("pytest") is None and not os.path.exists("/usr/bin")
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    assert os.environ["OWN"] == 'a "b", $c' and os.environ["OMP_NUM_THREADS"] == "1"
    assert "MY_TOKEN" not in os.environ and not os.access(__file__, os.W_OK)

    def kernel(x, y):
        y += 2 * x
"""
SPINS = """
    import os, subprocess, sys

    def kernel(x, y):
        sleeps = [sys.executable, "-c", "import time; time.sleep(300)", os.environ["MARK"]]
        subprocess.Popen(sleeps, start_new_session=True)
        while True:
            pass
"""


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    archive = tmp_path_factory.mktemp("image") / "root.tar"
    write_root(archive, ("numpy", "mlcommons_loadgen"))
    yield archive
    archive.unlink()


@pytest.fixture(scope="module")
def image(root):
    name = f"localhost/npbench-test-{uuid.uuid4().hex[:8]}:1"
    subprocess.run(["podman", "import", "--quiet", root, name], check=True)
    yield name
    subprocess.run(["podman", "rmi", "--force", name], check=True)


@pytest.fixture(autouse=True)
def _podman(monkeypatch):
    monkeypatch.setenv("NPBENCH_CONTAINERS", "podman")


def digest(image):
    return "sha256:" + call("podman", "image", "inspect", "--format", "{{.Id}}", image).out.strip()


def containers(image):
    return call("podman", "ps", "--all", "--quiet", "--filter", f"ancestor={image}").out.split()


def marked(mark):
    return [one for one in psutil.process_iter(["cmdline"]) if mark in (one.info["cmdline"] or ())]


@services
def test_ports_run_in_the_image_whose_digest_is_stored(image, tmp_path, home, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "hunter2")
    suite = Suite(tmp_path / "my lab, at 9:00")
    suite.benchmark()
    suite.framework(image=image, env={"OWN": 'a "b", $c'})
    suite.port("", ONLY_INSIDE)
    suite.port("aborts", "import os\ndef kernel(x, y):\n    os.abort()\n")
    # Only the reference's own Python can tell that rounding does not explain this.
    suite.port("wrong", "def kernel(x, y):\n    y += 2.001 * x\n")
    cells = suite.run("--threads", 1).cells()
    assert cells["default"]["status"] == "ok", cells["default"]["reason"]
    assert cells["default"]["settings"]["image_digest"] == digest(image)
    assert cells["aborts"]["status"] == "crashed" and "SIGABRT" in cells["aborts"]["reason"]
    assert cells["wrong"]["status"] == "invalid" and "expected" in cells["wrong"]["reason"]
    assert not containers(image)


@services
def test_a_models_backend_runs_in_an_image(image, home):
    folder = home / "lab" / "model_info"
    doubler(folder)
    backend = """
        import os
        from npbench.inference.backends import Backend

        class Inside(Backend):
            reads = "onnxruntime"

            def load(self, graph, weights):
                assert graph.is_file() and not os.path.exists("/usr/bin")

            def predict(self, inputs):
                return [2 * inputs[0]]
    """
    write(folder / "backends" / "inside.py", backend)
    write(folder / "backends" / "inside.json", json.dumps({"image": image}))
    (cell,) = api.infer("double", "inside", suites="lab", time=0.1, threads=1).itertuples()
    assert (cell.status, cell.reason, cell.metrics["checked_against"]) == ("ok", "", ["onnxruntime"])
    assert cell.settings["image_digest"] == digest(image)


@services
def test_limits_of_time_and_memory_end_the_container(image, suite):
    mark = uuid.uuid4().hex
    suite.framework(image=image, env={"MARK": mark})
    suite.port("spins", SPINS)
    suite.port("grows", "import time\ndef kernel(x, y):\n    held = b'1' * 2**29\n    time.sleep(60)\n")
    assert suite.run("--variant", "spins", "-t", 1).cells()["spins"]["status"] == "timeout"
    assert "out of memory" in suite.run("--variant", "grows", "--max-memory", 0.3).cells()["grows"]["reason"]
    assert not marked(mark) and not containers(image)


@services
@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_no_container_outlives_npbench(image, suite, sent):
    mark = uuid.uuid4().hex
    suite.framework(image=image, env={"MARK": mark})
    suite.port("", SPINS)
    with start(*suite.arguments()) as running:
        wait_until(lambda: marked(mark))
        running.send_signal(sent)
        running.communicate()
    wait_until(lambda: not marked(mark) and not containers(image), 30)


@services
def test_an_image_that_is_absent_or_lacks_python_is_unavailable(image, suite):
    suite.framework("absent", image="localhost/npbench-absent:1")
    suite.framework("bare", image=image, python="/opt/conda/bin/python")
    suite.framework(image=image)
    found = npbench("doctor", "--suite", suite.root, "-f", "absent", "bare", "toy", "--json").json
    absent, bare, toy = found["frameworks"]
    assert (absent["status"], bare["status"], toy["status"]) == ("unavailable", "unavailable", "ok")
    assert "`podman pull localhost/npbench-absent:1`" in absent["reason"]
    assert "/opt/conda/bin/python" in bare["reason"]


@services
def test_a_changed_image_shows_in_a_replay_and_stops_a_resumption(image, suite, tmp_path):
    tag = f"{image}-moving"
    call("podman", "tag", image, tag)
    suite.framework(image=tag)
    suite.port()
    assert suite.run().cells()["default"]["status"] == "ok"
    with zipfile.ZipFile(api.pack(output="run.zip")["archive"]) as archive:
        files = {Path(name).name: archive.read(name) for name in archive.namelist()}
    assert digest(image).encode() in files["README.md"] and b"numpy==" in files["requirements-toy.txt"]
    write(tmp_path / "other" / "Containerfile", f"FROM {image}\nENV OTHER=1\n")
    try:
        assert call("podman", "build", "--pull-never", "-t", tag, tmp_path / "other").code == 0
        changed = {"kind": "image", "name": "toy", "then": digest(image), "now": digest(tag)}
        assert api.replay(dry_run=True).attrs["differences"] == [changed]
        assert f"the image of toy was {digest(image)}" in suite.run("--resume").refusal()
    finally:
        call("podman", "rmi", tag)


@services
@pytest.mark.skipif(not shutil.which("apptainer"), reason="needs Apptainer")
def test_apptainer_runs_an_image_file(root, suite, tmp_path):
    subprocess.run(["tar", "-xf", root, f"--one-top-level={tmp_path / 'root'}"], check=True)
    subprocess.run(["apptainer", "build", suite.root / "stack.sif", tmp_path / "root"], check=True)
    mark = uuid.uuid4().hex
    suite.framework(image="stack.sif", env={"OWN": 'a "b", $c', "MARK": mark})
    suite.port("", ONLY_INSIDE)
    suite.port("spins", SPINS)
    cells = suite.run("--threads", 1, "-t", 2).cells()
    assert (cells["default"]["status"], cells["spins"]["status"]) == ("ok", "timeout"), cells
    assert cells["default"]["settings"]["image_digest"][7:] in call("sha256sum", suite.root / "stack.sif").out
    assert not marked(mark)


@pytest.mark.downloads
def test_the_containerfile_of_an_archive_replays_it(suite, tmp_path):
    suite.port()
    assert suite.run().code == 0
    shutil.unpack_archive(api.pack(output="run.zip")["archive"], tmp_path / "unpacked")
    (folder,) = (tmp_path / "unpacked").iterdir()
    # The archive's folder is among pip's links, so the build needs no network.
    fetch = [sys.executable, "-m", "pip", "download", "--quiet", "-r", "requirements.txt"]
    subprocess.run(fetch, cwd=folder, check=True)
    write_root(tmp_path / "root.tar")
    base, built = (f"localhost/npbench-test-{uuid.uuid4().hex[:8]}:1" for _ in range(2))
    change = ["--change", "ENV=PIP_NO_INDEX=1"]
    subprocess.run(["podman", "import", *change, tmp_path / "root.tar", base], check=True)
    offline = ["--network=none", "--ulimit=nofile=1024:1024", "--ulimit=nproc=4096:4096"]
    try:
        build = ["podman", "build", "--pull-never", *offline, f"--build-arg=BASE={base}", "-t", built, folder]
        subprocess.run(build, check=True)
        replayed = call("podman", "run", "--rm", *offline, "-v", f"{folder}:/results", built)
    finally:
        call("podman", "rmi", built, base)
    assert "2 of 2 cells kept the status" in replayed.out + replayed.err
    assert set(api.results(db=folder / "npbench.db").status) == {"ok"}


def test_without_a_runtime_or_its_file_an_image_is_unavailable(suite, monkeypatch, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "sh").symlink_to(shutil.which("sh"))
    (tmp_path / "bin" / "rm").symlink_to(shutil.which("rm"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.delenv("NPBENCH_CONTAINERS")
    suite.framework(image="lab/stack:1")
    suite.framework("file", image="stack.sif")
    toy, file = api.doctor(["toy", "file"], suites=suite.root).reason
    assert toy == 'its "image" needs podman or docker, which is not on PATH'
    assert f"{suite.root / 'stack.sif'} does not exist" in file
    with pytest.raises(api.UsageError, match="runs in the image lab/stack:1"):
        api.doctor(install="toy", suites=suite.root)


@pytest.mark.parametrize("name", ["--privileged", "docker://lab/stack", "lab/stack 1", "https://lab/a.sif"])
def test_what_is_no_name_of_an_image_is_refused(suite, cli, name):
    suite.framework(image=name)
    assert json.dumps(name) in cli("show", "toy", "--suite", suite.root).refusal()


@pytest.mark.parametrize(
    ("runtime", "flag"),
    [("podman", "--device=nvidia.com/gpu=all"), ("docker", "--gpus=all"), ("apptainer", "--nv")],
)
def test_only_a_gpu_framework_is_given_the_devices(runtime, flag):
    image = Image("lab/stack:1", runtime, "sha256:1", "sha256:1")
    assert [flag in image.command(["python3"], {Path(os.sep): False}, gpu) for gpu in (0, 1)] == [False, True]
