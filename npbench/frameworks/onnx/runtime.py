"""Running a translated kernel in an ONNX Runtime session, on buffers that stay on their device."""

import functools
import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnxruntime as ort

from npbench import files
from npbench.derive.onnx.graph import INDEX, Node
from npbench.derive.onnx.translate import Output, Translation
from npbench.derive.program import Program
from npbench.errors import Unavailable, Unsupported
from npbench.frameworks import build_cache
from npbench.frameworks.build_keys import Builder
from npbench.spans.onnx_profiler import profiled_session
from npbench.spans.recorder import Recorder

PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}
_BUILDER = Builder(("onnxruntime",), ("ORT_",))
_SHAPES_OF_SHAPES = [(rank,) for rank in range(9)]
_FATAL_ONLY = 4  # Errors arrive as exceptions, with the same text.


@dataclass(frozen=True)
class DeviceArray:
    """An `OrtValue` and the type that NumPy has for it. Complex numbers are pairs along one more axis."""

    value: Any
    dtype: np.dtype

    @classmethod
    def from_host(cls, host: Any, device: str) -> "DeviceArray":
        array = np.array(host, order="C")  # On the CPU an OrtValue shares the memory that it is made from.
        real = array[..., None].view(array.real.dtype) if array.dtype.kind == "c" else array
        return cls(ort.OrtValue.ortvalue_from_numpy(real, device, 0), array.dtype)

    def to_host(self) -> np.ndarray:
        array = np.array(self.value.numpy())
        return array.view(self.dtype)[..., 0] if self.dtype.kind == "c" else array


def open_session(model: Any, device: str, threads: int, optimise: bool, recorder: Recorder) -> Any:
    """The optimiser is all that ONNX Runtime has of a compiler, so its result is what the cache keeps."""
    graph = model.SerializeToString()
    if not optimise or device != "cpu":  # On a GPU we must see where it places the nodes that we made.
        return _session(graph, device, threads, optimise, recorder)
    with build_cache.folder("onnx", _BUILDER.key, hashlib.sha256(graph).digest()) as folder:
        kept = folder / "optimised.onnx"
        if kept.exists():
            return _session(kept.read_bytes(), device, threads, False, recorder)
        with files.replacing(kept) as draft:
            return _session(graph, device, threads, True, recorder, save=str(draft))


def _session(
    graph: bytes, device: str, threads: int, optimise: bool, recorder: Recorder, save: str = ""
) -> Any:
    options = ort.SessionOptions()
    options.optimized_model_filepath = save
    options.intra_op_num_threads = threads
    options.inter_op_num_threads = 1
    options.log_severity_level = _FATAL_ONLY
    levels = ort.GraphOptimizationLevel
    options.graph_optimization_level = levels.ORT_ENABLE_ALL if optimise else levels.ORT_DISABLE_ALL
    options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    create = functools.partial(
        ort.InferenceSession,
        graph,
        options,
        providers=[(PROVIDERS[device], {"use_tf32": "0"} if device == "cuda" else {})],
        enable_fallback=0,
        # Folding would do some of the kernel's work before the clock starts.
        disabled_optimizers={"ConstantFolding"},
    )
    session = profiled_session(recorder, options, create)
    if session.get_providers()[0] != PROVIDERS[device]:
        raise Unavailable(f"ONNX Runtime could not start its {PROVIDERS[device]}; see `npbench doctor`")
    return session


class GraphKernel:
    """A port that takes and returns `DeviceArray`s, for the arguments that it was translated for."""

    def __init__(
        self,
        program: Program,
        translation: Translation,
        arguments: Mapping[str, Any],
        device: str,
        threads: int,
        recorder: Recorder,
    ) -> None:
        self.program = program
        self.translation = translation
        self.device = device
        self.names = list(arguments)
        self.fixed = {name: value for name, value in arguments.items() if not isinstance(value, np.ndarray)}
        self.scalars = {
            name: DeviceArray.from_host(self.fixed[name], device)
            for name in translation.inputs
            if name in self.fixed
        }
        self.outputs = [output.name for output in translation.model.graph.output]
        try:
            # The optimiser's fusions keep scales and epsilons as float32, which would spoil float64 results.
            self.session = open_session(
                translation.model, device, threads, translation.single_precision, recorder
            )
        except Unavailable:
            raise
        except Exception as error:
            raise self._refusal(error) from error
        if device != "cpu":
            self.refuse_arrays_on_cpu()

    def refuse_arrays_on_cpu(self) -> None:
        """ONNX Runtime gives the CPU any node that the device has no kernel for. Only bookkeeping may go there."""
        for part in self.session.get_provider_graph_assignment_info():
            for placed in part.get_nodes() if part.ep_name == PROVIDERS["cpu"] else ():
                nodes = self._nodes_in(placed.name)
                if not (nodes and all(map(_is_bookkeeping, nodes))):
                    line = nodes[0].line if nodes else self.program.functions[self.program.entry].lineno
                    raise self.program.refusal(line, f"ONNX Runtime would run {placed.op_type} on the CPU")

    def __call__(self, *args: Any) -> Any:
        given = dict(zip(self.names, args, strict=True))
        for name, value in self.fixed.items():
            if given[name] is not value and repr(given[name]) != repr(value):
                raise ValueError(
                    f"this graph was made for {name}={value!r}; load the port again for {given[name]!r}"
                )
        given |= self.scalars
        # A new binding for each call: an old one would write into the last call's results.
        binding = self.session.io_binding()
        for k, name in enumerate(self.translation.inputs):
            binding.bind_ortvalue_input(f"in{k}", given[name].value)
        for name in self.outputs:
            binding.bind_output(name, self.device)
        try:
            self.session.run_with_iobinding(binding)
        except Exception as error:
            raise self._refusal(error) from error
        binding.synchronize_outputs()
        return _filled(self.translation.result, binding.get_outputs())

    def _nodes_in(self, text: str) -> list[Node]:
        return [self.translation.nodes[name] for name in re.findall(r"\bnode\d+\b", text)]

    def _refusal(self, error: Exception) -> Unsupported:
        """ONNX Runtime's complaint, at the line that the innermost node in it came from."""
        text = " ".join(str(error).split())
        nodes = self._nodes_in(text)
        cause = f"ONNX Runtime fails: {text.rpartition('Status Message: ')[2][:200]}"
        if not nodes:
            return self.program.refusal(self.program.functions[self.program.entry], cause)
        return self.program.refusal(nodes[-1].line, nodes[-1].outputs[0].failure or cause)


def _is_bookkeeping(node: Node) -> bool:
    """Whether a node handles only scalars and shapes."""
    values = [value for value in (*node.inputs, *node.outputs) if value is not None]
    return all(
        value.shape in ((), (1,)) or (value.dtype == INDEX and value.shape in _SHAPES_OF_SHAPES)
        for value in values
    )


def _filled(result: Any, values: list[Any]) -> Any:
    if isinstance(result, Output):
        return DeviceArray(values[result.position], result.dtype)
    if isinstance(result, dict):
        return {key: _filled(item, values) for key, item in result.items()}
    return (
        type(result)(_filled(item, values) for item in result) if isinstance(result, tuple | list) else result
    )
