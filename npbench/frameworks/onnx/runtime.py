"""A port's own way of opening a session, with what a measurement adds: a profiler, a cache and a rule for GPUs."""

import hashlib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
import onnxruntime as ort

from npbench import files
from npbench.errors import Unavailable, Unsupported
from npbench.frameworks import build_cache
from npbench.frameworks.build_keys import Builder
from npbench.spans.onnx_profiler import profiled_session
from npbench.spans.recorder import Recorder

PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}
_BUILDER = Builder(("onnxruntime",), ("ORT_",))
_MOST_AXES = 8


@dataclass
class Sessions:
    """Takes the place of a port's `open_session`, which is `own`."""

    own: Callable[[Any, bool, Any], Any]
    device: str
    recorder: Recorder
    #: Whether the last graph was to be optimised.
    optimised: bool | None = None

    def __call__(self, model: Any, optimise: bool, options: Any) -> Any:
        """The optimiser is all that ONNX Runtime has of a compiler, so its result is what the cache keeps."""
        self.optimised = optimise
        if (
            not optimise or self.device != "cpu"
        ):  # On a GPU we must see where it places the nodes that we made.
            return self._open(model, optimise, options)
        key = hashlib.sha256(model.SerializeToString()).digest()
        with build_cache.folder("onnx", _BUILDER.key, key) as folder:
            kept = folder / "optimised.onnx"
            if kept.exists():
                return self._open(onnx.load(kept), False, options)
            with files.replacing(kept) as draft:
                options.optimized_model_filepath = str(draft)
                return self._open(model, True, options)

    def _open(self, model: Any, optimise: bool, options: Any) -> Any:
        options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
        session = profiled_session(self.recorder, options, lambda: self.own(model, optimise, options))
        if session.get_providers()[0] != (provider := PROVIDERS[self.device]):
            raise Unavailable(f"ONNX Runtime could not start its {provider}; see `npbench doctor`")
        if self.device != "cpu":
            refuse_arrays_on_cpu(model, session)
        return session


def refuse_arrays_on_cpu(model: Any, session: Any) -> None:
    """ONNX Runtime gives the CPU any node that the device has no kernel for. Only bookkeeping may go there."""
    graphs = list(_graphs(model.graph))
    types = {
        info.name: info.type.tensor_type for graph in graphs for info in (*graph.input, *graph.value_info)
    }
    makers = {node.output[0]: node for graph in graphs for node in graph.node}
    for part in session.get_provider_graph_assignment_info():
        for placed in part.get_nodes() if part.ep_name == PROVIDERS["cpu"] else ():
            nodes = [makers[name] for name in re.findall(r"%\d+", placed.name)]
            values = [types[name] for node in nodes for name in (*node.input, *node.output) if name]
            if not (values and all(map(_is_bookkeeping, values))):
                raise Unsupported(
                    f"ONNX Runtime would run {placed.op_type} on the CPU, since it has no CUDA kernel for these "
                    "arrays; use the framework onnxruntime"
                )


def _graphs(graph: Any) -> Iterator[Any]:
    yield graph
    for attribute in (attribute for node in graph.node for attribute in node.attribute):
        if attribute.HasField("g"):
            yield from _graphs(attribute.g)


def _is_bookkeeping(value: Any) -> bool:
    """Whether it is a scalar or a shape."""
    lengths = [axis.dim_value if axis.HasField("dim_value") else np.inf for axis in value.shape.dim]
    longest = _MOST_AXES if value.elem_type == onnx.TensorProto.INT64 else 1
    return len(lengths) < 2 and all(length <= longest for length in lengths)


@dataclass(frozen=True)
class ComplexValue:
    """ONNX Runtime has no complex tensors. A port takes and returns an `OrtValue` for each part."""

    real: Any
    imag: Any

    def numpy(self) -> np.ndarray:
        real = self.real.numpy()
        array = np.array(real, np.result_type(real, np.complex64))
        array.imag = self.imag.numpy()
        return array


def to_device(host: Any, device: str) -> Any:
    if np.iscomplexobj(host):
        return ComplexValue(to_device(np.real(host), device), to_device(np.imag(host), device))
    # On the CPU an OrtValue shares the memory that it is made from.
    return ort.OrtValue.ortvalue_from_numpy(np.array(host, order="C"), device, 0)


def to_host(value: Any) -> Any:
    return np.array(value.numpy()) if hasattr(value, "numpy") else value
