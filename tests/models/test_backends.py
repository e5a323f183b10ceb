"""TensorFlow, MXNet and IREE as backends, and backends with an environment of their own."""

import json
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from harness import ROOT, call, write
from model_kit import doubler, graph, manifest
from onnx import TensorProto, helper
from traces import ChromeTrace

import npbench
from npbench.frames import records
from npbench.measure.launch import Launcher
from npbench.models.options import InferOptions
from npbench.models.request import ModelRequest
from npbench.models.settings import SCENARIOS

ONCE = {"scenario": "Offline", "accuracy": True, "threads": 1}
BATCHES = 12  # of the 360 digits
# Only a first input of the sample's number and a second of 1 give its predecessor.
DIFFERENCE = {
    "init": "def init(count):\n    return 5\n",
    "preprocess": "def preprocess(ctx, data):\n    return int(data), 1\n",
    "postprocess": "def postprocess(ctx, outputs):\n    return list(map(str, outputs[0].tolist()))\n",
    "score": "def score(answers):\n    return {'right': 100 * (answers == [-1, 0, 1, 2, 3])}\n",
    "max_batchsize": 2,
}
TENSORFLOW_GRAPHS = """
    import tensorflow as tf

    with tf.Graph().as_default() as frozen:
        b, a = (tf.compat.v1.placeholder(tf.int32, [None], name) for name in "ba")
        tf.negative(tf.subtract(a, b, "difference"), "last")
    open("frozen.pb", "wb").write(frozen.as_graph_def().SerializeToString())

    module = tf.Module()
    module.one = tf.Variable(1.0)
    specs = [tf.TensorSpec([None], tf.float32, name) for name in "za"]
    many = tf.function(lambda z, a: [z - a * module.one, *[z] * 10], input_signature=specs)
    tf.saved_model.save(module, "saved", signatures=many)
"""
FROZEN_DIGITS = """\
import numpy
import tensorflow as tf

def build(folder):
    w = dict(numpy.load(fetch("weights.npz")))
    with tf.Graph().as_default() as graph:
        pixels = tf.compat.v1.placeholder(tf.float32, [None, 64], "pixels")
        tf.add(tf.nn.relu(pixels @ w["w1"] + w["b1"]) @ w["w2"], w["b2"], "scores")
    (folder / "frozen.pb").write_bytes(graph.as_graph_def().SerializeToString())
"""
MXNET_GRAPH = """\
import mxnet as mx

def build(folder):
    dropped = mx.sym.Dropout(mx.sym.var("data"))  # No type can be inferred backwards through it.
    normal = mx.sym.BatchNorm(dropped, fix_gamma=False, eps=0, name="norm")
    scale = {"norm_gamma": mx.nd.full(4, 4), "norm_beta": mx.nd.zeros(4)}
    moments = {"norm_moving_mean": mx.nd.zeros(4), "norm_moving_var": mx.nd.full(4, 4)}
    trained = mx.sym.LinearRegressionOutput(mx.sym.identity(normal), name="fit")
    mx.model.save_checkpoint(str(folder / "net"), 0, trained, scale, moments)
"""


def by(key, table):
    return {cell[key]: cell for cell in records(table)}


def assert_digits_are_read(cell):
    assert cell["status"] == "ok", cell["reason"]
    assert cell["metrics"]["checked_against"] == ["onnxruntime", "pytorch"]
    assert cell["metrics"]["accuracy"]["top1"] > 95


def selected(*arguments, **options):
    given = InferOptions(*arguments, **options)
    with Launcher() as launcher:
        return ModelRequest.of(given).select(given.run_settings(), launcher)


def test_digits_runs_other_backends_only_when_asked(home):
    usual, every = selected("digits"), selected("digits", "all")
    assert [spec.name for spec in usual.frameworks] == ["onnxruntime", "pytorch"]
    assert usual.cases[0].subject.prepared == ("onnxruntime", "pytorch")
    assert [spec.name for spec in every.frameworks] == [
        "onnxruntime",
        "pytorch",
        "tensorflow",
        "mxnet",
        "iree",
    ]
    assert usual.cases[0].digest == every.cases[0].digest


def test_digits_agrees_on_iree_and_mxnet_says_how_to_get_it(home, data):
    table = npbench.infer("digits", "iree,mxnet", trace_level="framework", **ONCE)
    found = by("framework", table)
    assert found["mxnet"]["status"] == "unavailable"
    assert "`npbench doctor --install mxnet`" in found["mxnet"]["reason"]
    assert_digits_are_read(found["iree"])
    assert len(ChromeTrace().named("predict")) == BATCHES and "iree" in "".join(table.attrs["notes"])


@pytest.mark.services
def test_digits_agrees_as_a_saved_model_and_as_a_frozen_graph_and_is_traced(home):
    sections = {
        "onnxruntime": {"graph_path": "digits.onnx"},
        "pytorch": {"graph_path": "digits.pt"},
        "tensorflow": {"graph_path": "frozen.pb", "build": FROZEN_DIGITS},
    }
    shutil.copy(ROOT / "model_info" / "digits.yml", home)
    frozen = manifest(home / "frozen.yml", {"extends": "digits.yml", "backends": sections})
    table = npbench.infer(["digits", frozen], "tensorflow", trace_level="framework", **ONCE)
    assert sorted(table.benchmark) == ["digits", "frozen"]
    for cell in records(table):
        assert_digits_are_read(cell)
    trace = ChromeTrace()
    products = [trace.path(span)[-4:-1] for span in trace.spans if "MatMul" in span["name"]]
    assert products == [["trial", "loadgen", "predict"]] * 2 * 2 * BATCHES


@pytest.mark.services
def test_tensorflow_binds_layers_by_name_and_says_which_there_are(home):
    assert call(sys.executable, write(home / "graphs.py", TENSORFLOW_GRAPHS)).code == 0

    def model(name, section, **keys):
        return manifest(
            home / f"{name}.yml", DIFFERENCE | {"framework": {"name": "TensorFlow"}, "model": section} | keys
        )

    inputs = [{"parameters": {"input_layer": name}} for name in "ab"]
    paths = [
        model(
            "frozen",
            {"graph_path": "frozen.pb"},
            inputs=inputs,
            outputs=[{"parameters": {"output_layer": "difference"}}],
        ),
        model("saved", {"graph_path": "saved", "inputs": ["z", "a"]}),
        model("unordered", {"graph_path": "saved"}),
        model("slip", {"graph_path": "frozen.pb", "outputs": ["diference"]}),
    ]
    found = by("benchmark", npbench.infer(paths, **ONCE))
    for name in ("frozen", "saved"):
        assert (found[name]["metrics"] or {}).get("accuracy") == {"right": 100}, found[name]["reason"]
    assert '"inputs: [a, z]"' in found["unordered"]["reason"]
    assert 'did you mean "difference:0"?' in found["slip"]["reason"]
    before = selected(paths[1]).cases[0].digest
    next((home / "saved" / "variables").glob("*.data*")).write_bytes(b"other weights")
    assert selected(paths[1]).cases[0].digest != before


@pytest.mark.parametrize(
    ("framework", "outputs", "layers"),
    [
        ("TensorFlow", [{"output_layer": "classes"}, {"output_layer": "boxes"}], ("classes", "boxes")),
        ("MXNet", [{"element_type": "float32"}], ()),
    ],
)
def test_manifests_in_mlharnesss_form_are_read(framework, outputs, layers, home):
    write(home / "graph", "")
    path = doubler(
        home,
        framework={"name": framework, "version": "1.8.0"},
        inputs=[{"type": "image", "parameters": {"input_layer": "data", "dimensions": [3, 224, 224]}}],
        outputs=[{"type": "classification", "parameters": one} for one in outputs],
        model={
            "is_archive": False,
            "graph_path": "graph",
            "features_path": "x",
            "features_checksum": "0" * 32,
        },
    )
    work = selected(path)
    assert [spec.name for spec in work.frameworks] == [framework.lower()]
    weights = work.cases[0].subject.manifest["backends"][framework.lower()]
    assert (weights["inputs"], weights["outputs"]) == (("data",), layers)


def test_doctor_says_which_backends_it_can_install(cli):
    assert "npbench doctor --install mxnet" in cli("doctor", "-f", "mxnet").out
    assert 'did you mean "mxnet"?' in cli("doctor", "--install", "backend:mxnt").refusal()
    assert "model_info/backends/iree.json" in cli("doctor", "--install", "backend:iree").refusal()


@pytest.mark.services
def test_iree_keeps_types_and_is_checked_against_onnx_runtime(home):
    kinds = {"byte": TensorProto.UINT8, "flag": TensorProto.BOOL, "wide": TensorProto.DOUBLE}
    nodes = [helper.make_node("Sub", ["a", "b"], ["c"]), helper.make_node("Mul", ["c", "c"], ["square"])]
    nodes += [helper.make_node("Cast", ["square"], [name], to=kind) for name, kind in kinds.items()]
    inputs = dict.fromkeys("ab", (TensorProto.INT64, ["n"]))
    outputs = {name: (kind, ["n"]) for name, kind in ({"c": TensorProto.INT64} | kinds).items()}
    (home / "typed.onnx").write_bytes(graph(nodes, inputs, outputs))
    text = (TensorProto.STRING, ["n"])
    (home / "text.onnx").write_bytes(
        graph([helper.make_node("Identity", ["x"], ["y"])], {"x": text}, {"y": text})
    )
    hooks = {"typed": "return 5 * int(data), 1", "text": "return data"}  # 14 squared is no int8.
    paths = [
        manifest(
            home / f"{name}.yml",
            {
                "backends": {"onnxruntime": {"graph_path": f"{name}.onnx"}},
                "init": DIFFERENCE["init"],
                "preprocess": f"def preprocess(ctx, data):\n    {body}\n",
                "postprocess": DIFFERENCE["postprocess"],
            },
        )
        for name, body in hooks.items()
    ]
    found = by("benchmark", npbench.infer(paths, "iree", **ONCE))
    assert found["typed"]["status"] == "ok", found["typed"]["reason"]
    assert found["typed"]["metrics"]["checked_against"] == ["onnxruntime"]
    assert found["text"]["status"] in ("unsupported", "error") and "IREE" in found["text"]["reason"]


@pytest.fixture(scope="module")
def mxnet_home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mxnet")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NPBENCH_HOME", str(folder))
        assert list(npbench.doctor(install="mxnet").status) == ["ok"]
    return folder


@pytest.fixture
def with_mxnet(mxnet_home, monkeypatch):
    monkeypatch.setenv("NPBENCH_HOME", str(mxnet_home))


@pytest.mark.downloads
def test_mxnet_runs_in_an_environment_of_its_own(home, with_mxnet):
    (cell,) = records(npbench.infer("digits", "mxnet", trace_level="framework", **ONCE))
    assert_digits_are_read(cell)
    assert len(ChromeTrace().named("FullyConnected")) == 2 * BATCHES

    section = {"graph_path": "net-symbol.json", "weights_path": "net-0000.params", "build": MXNET_GRAPH}
    path = doubler(home, backends={"mxnet": section}, max_batchsize=3)
    (cell,) = records(npbench.infer(path, "mxnet", **ONCE))
    assert (cell["status"], cell["reason"], cell["metrics"]["checked_against"]) == ("ok", "", ["onnxruntime"])
    with zipfile.ZipFile(npbench.pack(output="run.zip")["archive"]) as archive:
        assert b"mxnet==1.9.1" in archive.read(
            next(n for n in archive.namelist() if n.endswith("-mxnet.txt"))
        )
    assert list(npbench.replay("run.zip", dry_run=True).attrs["differences"]) == []


@pytest.mark.downloads
def test_mxnet_names_a_bad_file_and_the_pip_of_its_own_environment(home, with_mxnet, mxnet_home):
    write(home / "junk.json", "junk")
    section = {"graph_path": "net-symbol.json", "weights_path": "net-0000.params", "build": MXNET_GRAPH}
    own = {"framework": {"name": "MXNet"}}
    paths = [
        doubler(home, "junk", **own, model={"graph_path": "junk.json"}),
        doubler(home, "vision", **own, model=section, preprocess="import cv2\n"),
    ]
    found = by("benchmark", npbench.infer(paths, **ONCE))
    assert "junk.json: is no symbol file" in found["junk"]["reason"]
    (python,) = mxnet_home.glob("environments/mxnet/*/bin/python")
    assert f"{python} -m pip install opencv-python-headless -r " in found["vision"]["reason"]


@pytest.mark.downloads
def test_digits_is_valid_in_every_scenario_on_every_backend(home, with_mxnet):
    found = records(npbench.infer("digits", "tensorflow,mxnet,iree", scenario="all", time=0.2, max_latency=5))
    assert [(cell["status"], cell["reason"]) for cell in found] == [("ok", "")] * 3 * len(SCENARIOS)


def test_a_backends_own_build_runs_in_its_environment_and_a_wrong_graph_blames_only_it(home):
    folder = home / "lab" / "model_info"
    build = (
        "import os\ndef build(folder):\n    os.environ['BUILT'] = '1'\n"
        "    (folder / 'factor').write_text(os.environ['FACTOR'])\n"
    )
    sections = {"mine": {"graph_path": "factor", "build": build}}
    doubler(folder, backends=sections, default_backends=["onnxruntime"])
    backend = """
        import os
        from npbench.inference.backends import Backend

        class Mine(Backend):
            def load(self, graph, weights):
                assert "BUILT" not in os.environ
                self.factor = float(graph.read_text())

            def predict(self, inputs):
                return [inputs[0] * self.factor]
    """
    write(folder / "backends" / "mine.py", backend)
    env = {"FACTOR": "3", "MY_TOKEN": "hunter2-and-more"}
    write(folder / "backends" / "mine.json", json.dumps({"backend": {"python": sys.executable, "env": env}}))
    found = by("framework", npbench.infer("double", "onnxruntime,mine", suites="lab", **ONCE))
    assert found["onnxruntime"]["status"] == "ok"
    assert found["mine"]["status"] == "invalid" and "differ from onnxruntime's" in found["mine"]["reason"]
    with zipfile.ZipFile(npbench.pack(output="run.zip")["archive"]) as archive:
        files = {Path(name).name: archive.read(name) for name in archive.namelist()}
    assert json.loads(files["mine.json"])["backend"]["env"] == {"FACTOR": "3"}
    assert b"mlcommons-loadgen==" in files["requirements-mine.txt"]
    assert not [name for name, content in files.items() if b"hunter2" in content]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"default_backends": ["mxnet"]}, '"default_backends" has mxnet, which is none of onnxruntime, iree'),
        ({"backends": {"tensorflow": {"graph_path": "."}}}, "saved_model.pb, which does not exist"),
        (
            {"backends": {"mxnet": {"graph_path": "a", "inputs": "x"}}},
            '"backends.mxnet.inputs" must be a list',
        ),
        ({"backends": {"mxnet": {"graph_path": "a", "quantize": "int8"}}}, 'takes neither "quantize"'),
        ({"backends": {"mxnet": {"graph_path": "a", "build": [1]}}}, 'build" must be text'),
    ],
)
def test_a_bad_section_is_refused(keys, words, home, cli):
    assert words in cli("infer", doubler(home, **keys)).refusal()
