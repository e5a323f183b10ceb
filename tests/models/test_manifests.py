"""What is wrong with a manifest or a flag is said in one line, and weights arrive whole and checked or not at all."""

import http.server
import io
import tarfile
import threading
import zipfile

import pytest
from harness import write
from model_kit import DATASET, MODEL, doubler, manifest, md5, scaling

import npbench
from npbench.cli import main
from npbench.models import manifest_reader
from npbench.models.hooks import Failure, Hooks
from npbench.models.manifest import Hook, Manifest, Weights
from npbench.models.settings import Settings, read_conf
from npbench.models.weights import Fetcher

GRAPH = scaling()


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serves `files`, but only half of each while `cut` is set."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            served.requests += 1
            if self.path not in served.files:
                return self.send_error(404)
            content = served.files[self.path]
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content[: len(content) // 2] if served.cut else content)

        def log_message(self, *arguments):
            pass

    monkeypatch.setenv("NPBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as served:
        served.files, served.cut, served.requests = {"/model.onnx": GRAPH}, False, 0
        served.url = f"http://127.0.0.1:{served.server_port}"
        served.cached = lambda: [path for path in (tmp_path / "cache").rglob("*") if path.suffix == ".onnx"]
        threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
        yield served
        served.shutdown()


def fetch(folder, hooks=(), files=(), **section):
    model = Manifest("", {"onnxruntime": Weights(**section)}, dict(hooks), files=list(files))
    return Fetcher(model, folder).graph("onnxruntime")


def tripled(form):
    """29 values, each made of three aliases of the last."""
    lines = (f"a{level + 1}: &a{level + 1} {form.replace('*', f'*a{level}')}\n" for level in range(29))
    return "".join(["a0: &a0 {k: v}\n", *lines]).encode()


def refusal(capsys, *arguments):
    assert main(["infer", *map(str, arguments)]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    return line


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"framework": {"name": "Caffe"}}, '"caffe"; there are only onnxruntime, pytorch'),
        ({"framework": None}, '"framework.name" is missing'),
        ({"framework": "PyTorch"}, '"framework" must be a mapping'),
        ({"model": {"graph_path": "duoble.onnx"}}, 'does not exist; did you mean "double.onnx"?'),
        (
            {"model": {"graph_path": "double.onnx", "graph_cheksum": "0"}},
            'did you mean "model.graph_checksum"?',
        ),
        ({"model": {"graph_path": "double.onnx", "graph_checksum": "abc"}}, "must be an MD5"),
        ({"model": {"graph_path": "a", "is_archive": True}}, '"model.base_url" is missing'),
        ({"preprocess": None}, 'no "preprocess" hook'),
        ({"postprocess": None, "postproces": "pass"}, 'did you mean "postprocess"?'),
        ({"init": None}, "--dataset_path"),
        ({"max_batchsize": 0}, "positive whole number"),
        ({"extends": "double.yml"}, "extends no other"),
        (
            {"outputs": [{"parameters": {"element_type": [1]}}]},
            '"outputs.parameters.element_type" must be text',
        ),
        ({"model": {"graph_path": "a" * 5000}}, '"model.graph_path" must be text of at most 4,096'),
        ({"model": {"graph_path": "a" * 300 + "/b"}}, "which does not exist"),
        ({"files": ["a\0"]}, "none of them NUL"),
        ({"backends": {"b" * 900_000: {}}}, '.graph_path" is missing'),
    ],
)
def test_a_bad_manifest_is_refused(keys, words, home, capsys):
    path = doubler(home, **keys)
    line = refusal(capsys, path)
    assert line.startswith(str(path)) and words in line and len(line) < 1100


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "must hold YAML keys"),
        (b"a: 1\n\tb: 2\n", "not valid YAML at line 2"),
        (b"a: !!python/object/apply:os.getcwd []\n", "not valid YAML"),
        ("name: é".encode("utf-16"), "save it as UTF-8"),
        (b"a: " + b"[" * 40 + b"]" * 40, "32 levels of nesting"),
        (b"a: " + b"[" * 5000, "nesting"),
        (b"a:\n\tb: 2\n", "not tabs"),
        ("a:\xa01\nb: 2\n".encode(), "no-break space"),
        (b"```yaml\na: 1\n```\n", "delete the lines with"),
        (b"a: !!bool maybe\n", "neither true nor false"),
        (b"!!set {a, b}\n", "must hold YAML keys"),
        (b"a: &a [*a]\n", "the alias *a at line 1"),
        (b"&a\n<<: *a\n", "the alias *a at line 2"),
        (tripled("[*, *, *]"), "aliases written out"),
        (tripled("{<<: [*, *, *]}"), "25,000 keys and values"),
        (b"a: &a " + b"x" * 600_000 + b"\nb: *a\n", "1 MiB of text by line 2"),
        (b"".join(b"k%d: 1\n" % number for number in range(70_000)), "by line 12500"),
        (b"a: [" + b"1," * 500_000 + b"]", "keep data in a file"),
        (b"#" * 2**21, "larger than"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_manifest_is_refused(content, words, home, capsys):
    (home / "m.yml").write_bytes(content)
    assert words in refusal(capsys, "m.yml")


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("digit", 'did you mean "digits"?'),
        ("--backend caffe", 'unknown backend "caffe"'),
        ("distilbert-squad-int8 --backend pytorch", "use --backend onnxruntime"),
        ("--scenario Ofline", 'did you mean "Offline"?'),
        ("--scenario Offline --find_peak_performance", "needs --scenario Server"),
        ("--qps nan", "--qps must be a positive number"),
        ("--max_batchsize 0", "--max_batchsize must be"),
        ("--dataset cifar", "--dataset_path"),
        ("--user_conf nowhere.conf", "No such file"),
    ],
)
def test_bad_flags_are_refused_before_anything_is_written(flags, words, home, capsys):
    assert words in refusal(capsys, *flags.split())
    assert not list(home.iterdir())


def test_two_files_of_one_name_are_two_models(home):
    paths = [doubler(home / folder, description=folder) for folder in ("one", "two", "three")]
    npbench.infer(paths[:2], accuracy=True)
    npbench.infer(paths[2], accuracy=True)
    table = npbench.results()
    assert list(table.status) == ["ok"] * 3 and table.benchmark.nunique() == 3


def test_two_suites_models_of_one_name_and_backend_are_not_run_together(home, capsys):
    first, second = (doubler(home / suite / "model_info") for suite in "ab")
    line = refusal(capsys, "a:double", "b:double", "--suite", "a", "--suite", "b")
    assert f'{first} and {second} would both be stored as "double"' in line


def test_listing_runs_no_hook_and_survives_a_broken_manifest(home):
    folder = home / "lab" / "model_info"
    doubler(folder, init="open('ran', 'w')\n")
    manifest(folder / "data.yml", DATASET)
    write(folder / "broken.yml", "[")
    table = npbench.list_models(suites="lab")
    assert list(table.name) == ["digits", "distilbert-squad", "distilbert-squad-int8", "double", "resnet50"]
    assert len(table.attrs["problems"]) == 1 and not (home / "ran").exists()


def test_aliases_and_merge_keys_are_read(home):
    text = "w: &w {graph_path: a}\nbackends: {ort: *w, torch: {<<: *w, version: 2}}\npreprocess: x\nl: [%s]\n"
    path = write(home / "m.yml", text % ("*w," * 200 + "label," * 22_000))
    found = manifest_reader.model(path, manifest_reader.read(path)).backends
    assert found == {"onnxruntime": Weights("a"), "pytorch": Weights("a", version="2")}


def test_a_later_suite_hides_a_model_only_on_its_own_backend(home):
    for suite, backend in (("first", "onnxruntime"), ("second", "pytorch"), ("third", "onnxruntime")):
        doubler(home / suite / "model_info", framework={"name": backend})
    table = npbench.list_models("double", suites=["first", "second", "third"])
    assert list(table.suite) == ["second", "third"]


@pytest.mark.parametrize(
    ("module", "keys", "words"),
    [
        ("cv2", {"preprocess": "import cv2\n" + MODEL["preprocess"]}, "pip install opencv-python-headless"),
        (
            "torchvision",
            {"preprocess": "def preprocess(ctx, data):\n    import torchvision\n"},
            "'.[vision]'",
        ),
        ("absent", {"postprocess": "def postprocess(ctx, data):\n    import absent\n"}, "pip install absent"),
    ],
)
def test_a_missing_package_is_named_before_anything_is_downloaded(module, keys, words, server, home):
    hidden = f"import sys\nsys.modules['{module}'] = None\n{DATASET['init']}"
    section = {"graph_path": f"{server.url}/model.onnx"}
    table = npbench.infer(doubler(home, init=hidden, model=section, **keys))
    assert list(table.status) == ["unavailable"] and table.attrs["failed"] and not server.requests
    assert words in table.reason[0] and f'hook "{next(iter(keys))}", line' in table.reason[0]


def test_numbers_stay_as_they_are_written(home):
    text = "framework: {name: PyTorch, version: 1.10}\nmodel: {graph_path: a, graph_checksum: %s}\npreprocess: x\n"
    path = write(home / "m.yml", text % ("01" * 16))
    assert manifest_reader.model(path, manifest_reader.read(path)).backends == {
        "pytorch": Weights("a", "01" * 16, version="1.10")
    }


def test_time_shortens_a_test_under_mlperfs_own_configuration():
    stock = {"min_duration": 600_000, "min_query_count": 270_336}
    assert Settings("Server", time=2).configured(stock).parameters() == {"scenario": "Server", "time": 2.0}
    assert Settings("Server").configured(stock).conf == {"min_query_count": 270_336}
    assert Settings("Server", time=2, qps=1).configured({"min_query_count": 9}).conf == {"min_query_count": 9}


def test_a_flag_beats_the_most_specific_line_of_a_configuration(home):
    lines = (
        "m.Server.target_qps = 3\n*.Server.target_qps = 2\n*.*.min_duration = 500\nother.*.max_duration = 1\n"
    )
    conf = read_conf(write(home / "c", lines + "m.*.target_latency=15\n*.*.qsl_rng_seed = 7"), "m", "Server")
    expected = {
        "scenario": "Server",
        "time": 2.0,
        "qps": 3.0,
        "max_latency": 0.015,
        "conf": {"qsl_rng_seed": 7},
    }
    assert Settings("Server", time=2).configured(conf).parameters() == expected
    with pytest.raises(npbench.UsageError, match="line 2"):
        read_conf(write(home / "c", "# fine\n*.*.target_qps = fast\n"), "m", "Server")


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("x = 1\ndef init(:\n", 'hook "init", line 11: SyntaxError'),
        ("x = 1\nimport os.absent\n", 'hook "init", line 11: ModuleNotFoundError'),
        ("def start(): pass\n", 'defines no function "init"'),
        ("def init(): pass\n", 'hook "init", line 10: TypeError'),
        ("def init(count): helper()\n", 'hook "load", line 31: KeyError: 1 (called from "init")'),
    ],
)
def test_a_hooks_error_names_its_place(source, words):
    hooks = {
        "init": Hook(source, "m.yml", 10),
        "load": Hook("load = print\ndef helper(): {}[1]", "m.yml", 30),
    }
    with pytest.raises(Failure, match="^m.yml: ") as caught:
        Hooks(hooks, {}).function("init")(0)
    assert words in str(caught.value)


def test_what_a_hook_defines_can_be_pickled():
    source = (
        "import pickle\nclass Row: pass\ndef init(count):\n    return pickle.loads(pickle.dumps(Row()))\n"
    )
    hooks = Hooks({"init": Hook(source, "m.yml", 1)}, {})
    assert isinstance(hooks.function("init")(0), hooks.namespace["Row"])


def test_a_download_is_cached_and_made_again_if_damaged(server, home):
    section = {"base_url": server.url, "graph_path": "model.onnx", "graph_checksum": md5(GRAPH)}
    assert fetch(home, **section) == fetch(home, **section) and server.requests == 1
    fetch(home, **section).write_bytes(b"damaged")
    assert fetch(home, **section).read_bytes() == GRAPH


def test_a_cut_download_leaves_nothing_even_without_a_checksum(server, home):
    server.cut = True
    with pytest.raises(Failure, match="download failed"):
        fetch(home, graph_path=f"{server.url}/model.onnx")
    assert not server.cached()
    server.cut = False
    assert fetch(home, graph_path=f"{server.url}/model.onnx").read_bytes() == GRAPH


def test_a_wrong_checksum_fails_the_cell_and_leaves_nothing(server, home):
    section = {"graph_path": f"{server.url}/model.onnx", "graph_checksum": md5(b"other")}
    table = npbench.infer(manifest(home / "m.yml", DATASET | MODEL | {"model": section}))
    assert list(table.status) == ["error"] and md5(GRAPH) in table.reason[0] and not server.cached()
    with pytest.raises(Failure, match="has the checksum"):
        fetch(doubler(home).parent, graph_path="double.onnx", graph_checksum=md5(b"other"))


def tar(name):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        entry = tarfile.TarInfo(name)
        entry.size = len(GRAPH)
        archive.addfile(entry, io.BytesIO(GRAPH))
    return content.getvalue()


def test_an_archive_is_unpacked_and_checked_by_either_checksum(server, home):
    server.files["/a.tgz"] = tar("in/model.onnx")
    with zipfile.ZipFile(home / "a.zip", "w") as archive:
        archive.writestr("in/model.onnx", GRAPH)
    section = {"is_archive": True, "base_url": f"{server.url}/a.tgz", "graph_path": "in/model.onnx"}
    with pytest.raises(Failure, match="has the checksum"):
        fetch(home, **section, graph_checksum=md5(b"other"))
    assert not server.cached()
    for more in (
        {"graph_checksum": md5(GRAPH)},
        {"graph_checksum": md5(server.files["/a.tgz"])},
        {"base_url": "a.zip"},
    ):
        assert fetch(home, **section | more).read_bytes() == GRAPH


def test_an_archive_cannot_write_outside_its_folder(server, home):
    server.files["/a.tgz"] = tar("../../model.onnx")
    with pytest.raises(Failure, match="cannot be unpacked"):
        fetch(home, is_archive=True, base_url=f"{server.url}/a.tgz", graph_path="model.onnx")
    assert not server.cached()


def test_weights_are_built_again_only_when_their_sources_change(home):
    source = (
        "import os\ndef build(to):\n    (to / 'made').write_bytes(fetch('seed').read_bytes() + os.urandom(8))"
    )

    def built(seed):
        write(home / "seed", seed)
        return fetch(home, {"build": Hook(source, "m.yml", 1)}, ["seed"], graph_path="made").read_bytes()

    assert built("a") == built("a") and built("b").startswith(b"b")
