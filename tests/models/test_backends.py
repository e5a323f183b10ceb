"""TensorFlow, MXNet and IREE as backends, and backends with an environment of their own."""

import json
import sys
import zipfile
from pathlib import Path

import pytest
from harness import call, write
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
MXNET_GRAPH = """\
import mxnet as mx

def build(folder):
    normal = mx.sym.BatchNorm(mx.sym.var("data"), fix_gamma=False, eps=0, name="norm")
    scale = {"norm_gamma": mx.nd.full(4, 4), "norm_beta": mx.nd.zeros(4)}
    moments = {"norm_moving_mean": mx.nd.zeros(4), "norm_moving_var": mx.nd.full(4, 4)}
    trained = mx.sym.LinearRegressionOutput(mx.sym.identity(normal), name="fit")
    mx.model.save_checkpoint(str(folder / "net"), 0, trained, scale, moments)
"""


def by(key, table):
    return {cell[key]: cell for cell in records(table)}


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


def test_digits_agrees_on_tensorflow_and_iree_and_is_traced(home, data):
    table = npbench.infer("digits", "tensorflow,iree,mxnet", trace_level="framework", count=40, **ONCE)
    found = by("framework", table)
    absent = found.pop("mxnet")
    assert absent["status"] == "unavailable" and "`npbench doctor --install mxnet`" in absent["reason"]
    for cell in found.values():
        assert cell["status"] == "ok", cell["reason"]
        assert cell["metrics"]["checked_against"] == ["onnxruntime", "pytorch"]
    assert found["iree"]["metrics"]["accuracy"] == found["tensorflow"]["metrics"]["accuracy"]
    trace = ChromeTrace()
    products = [trace.path(span) for span in trace.spans if "MatMul" in span["name"]]
    assert [path[1:4] for path in products] == [["trial", "loadgen", "predict"]] * 4
    assert len(trace.named("predict")) == 4 and "iree" in "".join(table.attrs["notes"])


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


@pytest.mark.downloads
def test_mxnet_runs_in_an_environment_of_its_own(home, data):
    assert list(npbench.doctor(install="mxnet").status) == ["ok"]
    (cell,) = records(npbench.infer("digits", "mxnet", trace_level="framework", **ONCE))
    assert cell["metrics"]["checked_against"] == ["onnxruntime", "pytorch"]
    assert cell["metrics"]["accuracy"]["top1"] > 95 and len(ChromeTrace().named("FullyConnected")) == 24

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
def test_digits_is_valid_in_every_scenario_on_every_backend(home, data):
    npbench.doctor(install="mxnet")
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
    env = {"FACTOR": 3, "MY_TOKEN": "hunter2-and-more"}
    write(folder / "backends" / "mine.json", json.dumps({"backend": {"python": sys.executable, "env": env}}))
    found = by("framework", npbench.infer("double", "onnxruntime,mine", suites="lab", **ONCE))
    assert found["onnxruntime"]["status"] == "ok"
    assert found["mine"]["status"] == "invalid" and "differ from onnxruntime's" in found["mine"]["reason"]
    with zipfile.ZipFile(npbench.pack(output="run.zip")["archive"]) as archive:
        files = {Path(name).name: archive.read(name) for name in archive.namelist()}
    assert json.loads(files["mine.json"])["backend"]["env"] == {"FACTOR": 3}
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
