"""A tiny model in MLHarness's format, whose graph doubles four numbers."""

import hashlib

import numpy as np
import yaml
from harness import write
from onnx import TensorProto, helper, numpy_helper

DATASET = {
    "name": "numbers",
    "init": "import numpy as np\ndef init(count):\n    return count or 20\n",
    "load": "held = {}\ndef load(indices):\n    held.update({i: np.full(4, float(i)) for i in indices})\n",
    "unload": "def unload(indices):\n    for i in indices:\n        del held[i]\n",
}
MODEL = {
    "name": "Doubler",
    "framework": {"name": "Onnxruntime"},
    "version": 1.0,
    "inputs": [
        {"type": "general", "parameters": {"element_type": "float32", "input_layer": 0, "scale": [1, 2]}}
    ],
    "outputs": [{"type": "general", "parameters": {"element_type": "float32"}}],
    "model": {"is_archive": False, "graph_path": "double.onnx"},
    "attributes": {"kind": "CNN"},
    "preprocess": "def preprocess(ctx, data):\n    assert isinstance(data, str)\n    return held[int(data)]\n",
    "postprocess": "def postprocess(ctx, outputs):\n    return list(map(str, outputs[0].tolist()))\n",
}


class _Dumper(yaml.SafeDumper):
    def represent_str(self, text):
        return self.represent_scalar("tag:yaml.org,2002:str", text, style="|" if "\n" in text else None)


_Dumper.add_representer(str, _Dumper.represent_str)


def manifest(path, values):
    kept = {key: value for key, value in values.items() if value is not None}
    return write(path, yaml.dump(kept, Dumper=_Dumper, sort_keys=False))


def graph(nodes, inputs, outputs, constants=()):
    def described(values):
        return [helper.make_tensor_value_info(name, *kind) for name, kind in values.items()]

    made = helper.make_graph(nodes, "test", described(inputs), described(outputs), constants)
    return helper.make_model(
        made, opset_imports=[helper.make_opsetid("", 18)], ir_version=9
    ).SerializeToString()


def scaling(factor=2.0):
    rows = (TensorProto.FLOAT, ["batch", 4])
    constant = numpy_helper.from_array(np.float32(factor), "factor")
    return graph([helper.make_node("Mul", ["x", "factor"], ["y"])], {"x": rows}, {"y": rows}, [constant])


def md5(content):
    return hashlib.md5(content).hexdigest()


def doubler(folder, name="double", **keys):
    """One manifest that holds its dataset too, beside its graph."""
    path = manifest(folder / f"{name}.yml", DATASET | MODEL | keys)
    (folder / "double.onnx").write_bytes(scaling())
    return path
