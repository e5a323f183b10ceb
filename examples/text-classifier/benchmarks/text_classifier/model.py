"""The classifier as an ONNX Runtime session that takes `words` or `ids`."""

import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from .text_classifier_numpy import EMBEDDINGS, VOCABULARY, WEIGHTS


def session(takes_words: bool) -> onnxruntime.InferenceSession:
    nodes = [
        helper.make_node("Gather", ["embeddings", "ids"], ["vectors"]),
        helper.make_node("ReduceMean", ["vectors"], ["mean"], axes=[0], keepdims=0),
        helper.make_node("MatMul", ["mean", "weights"], ["scores"]),
    ]
    given = helper.make_tensor_value_info("ids", TensorProto.INT64, ["tokens"])
    if takes_words:
        table = {"keys_strings": [f"word{n}" for n in range(VOCABULARY)], "values_int64s": range(VOCABULARY)}
        nodes.insert(0, helper.make_node("LabelEncoder", ["words"], ["ids"], domain="ai.onnx.ml", **table))
        given = helper.make_tensor_value_info("words", TensorProto.STRING, ["tokens"])
    scores = helper.make_tensor_value_info("scores", TensorProto.FLOAT, [WEIGHTS.shape[1]])
    weights = [numpy_helper.from_array(EMBEDDINGS, "embeddings"), numpy_helper.from_array(WEIGHTS, "weights")]
    graph = helper.make_graph(nodes, "classifier", [given], [scores], weights)
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 2)]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # A request this small only loses by threads.
    model = helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString()
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
