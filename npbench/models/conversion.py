"""ONNX graphs made from other weights, and cached under what they are made from."""

from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path

import numpy as np

from npbench.models.manifest import Weights
from npbench.models.runtimes.pytorch import open_transformers
from npbench.models.weights import cached, checksum

_GRAPH = "model.onnx"


def onnx_graph(graph: Path, weights: Weights, example: Callable[[], Sequence[np.ndarray]]) -> Path:
    """`graph`, exported and quantised as far as its section asks. `example` gives a batch of several samples."""
    if not (weights.transformers or weights.quantize):
        return graph
    key: object = list(map(checksum, weights.parts(graph)))
    if weights.transformers:
        inputs, config = example(), graph
        signature = [(array.dtype.name, array.shape[1:]) for array in inputs]
        key = (key, weights.transformers, signature, version("torch"), version("transformers"))
        graph = cached(key, lambda folder: _export(config, weights.transformers, inputs, folder)) / _GRAPH
    if weights.quantize:
        key = (key, weights.quantize, version("onnx"))
        return cached(key, lambda folder: _quantise(graph, folder)) / _GRAPH
    return graph


def _export(config: Path, class_name: str, inputs: Sequence[np.ndarray], folder: Path) -> None:
    import torch

    free = torch.export.Dim.AUTO
    # The batch may vary, and so may the length of a sequence of tokens.
    shapes = [dict.fromkeys(range(array.ndim if array.dtype.kind == "i" else 1), free) for array in inputs]
    torch.onnx.export(
        open_transformers(config, class_name),
        tuple(map(torch.from_numpy, inputs)),
        folder / _GRAPH,
        dynamic_shapes=shapes,
        verbose=False,
    )


def _quantise(graph: Path, folder: Path) -> None:
    import onnx
    from onnxruntime.quantization import QuantType, quantize_dynamic

    model = onnx.load(graph)
    # The quantiser transposes some weights, and then finds their recorded shapes wrong.
    del model.graph.value_info[:]
    # Without VNNI, products of full 8-bit weights overflow on x86.
    quantize_dynamic(model, folder / _GRAPH, weight_type=QuantType.QInt8, per_channel=True, reduce_range=True)
