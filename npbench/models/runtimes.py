"""The built-in backends, and loading one that a suite adds."""

import importlib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from npbench import cache
from npbench.errors import Unavailable, UsageError, one_line
from npbench.inference.backends import Backend
from npbench.models.manifest import Weights
from npbench.spans.onnx_profiler import profiled_session
from npbench.spans.torch_profiler import profile_torch
from npbench.suites.importing import import_file

_ONNX_TYPES = {"float": "float32", "double": "float64"}
_ERRORS_ONLY = 3


class OnnxRuntime(Backend):
    package = "onnxruntime"

    def prepare(self) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It is read at import.
        self.ort = require(self.package)
        self.ort.disable_telemetry_events()
        self.provider = "CPUExecutionProvider" if self.gpu is None else "CUDAExecutionProvider"
        if self.provider not in self.ort.get_available_providers():
            raise Unavailable(
                "this onnxruntime is built without CUDA; pip uninstall onnxruntime, "
                "then pip install '.[onnxruntime-gpu]' in the clone"
            )
        if self.gpu is not None:
            self.ort.preload_dlls()  # CUDA and cuDNN from NVIDIA's wheels, where those are installed

    def version(self) -> str:
        return self.ort.__version__

    def load(self, graph: Path, weights: Weights) -> None:
        options = self.ort.SessionOptions()
        options.intra_op_num_threads, options.inter_op_num_threads = self.threads, 1
        options.log_severity_level = _ERRORS_ONLY
        providers = [(self.provider, {} if self.gpu is None else {"device_id": self.gpu, "use_tf32": "0"})]
        self.session = profiled_session(
            self.recorder,
            options,
            lambda: self.ort.InferenceSession(str(graph), options, providers=providers, enable_fallback=0),
        )
        if self.session.get_providers()[0] != self.provider:
            raise Unavailable(f"ONNX Runtime could not start on CUDA device {self.gpu}; see `npbench doctor`")
        self.inputs = [each.name for each in self.session.get_inputs()]
        self.outputs = [each.name for each in self.session.get_outputs()]

    def input_types(self) -> list[str]:
        names = (each.type.removeprefix("tensor(").removesuffix(")") for each in self.session.get_inputs())
        return [_ONNX_TYPES.get(name, name) for name in names]

    def predict(self, inputs: Sequence[np.ndarray]) -> list[Any]:
        return self.session.run(self.outputs, dict(zip(self.inputs, inputs, strict=False)))


class PyTorch(Backend):
    package = "torch"

    def prepare(self) -> None:
        self.torch = torch = require(self.package)
        if self.gpu is not None and self.gpu >= torch.cuda.device_count():
            raise Unavailable(
                f"torch {torch.__version__} finds no CUDA device {self.gpu}; see `npbench doctor`"
            )
        self.device = "cpu" if self.gpu is None else f"cuda:{self.gpu}"
        torch.set_num_threads(self.threads)
        torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False

    def version(self) -> str:
        return str(self.torch.__version__)

    def load(self, graph: Path, weights: Weights) -> None:
        if weights.quantize:
            raise UsageError(
                '"quantize" is for onnxruntime; for pytorch, give a graph that is quantised already'
            )
        if weights.transformers:
            self.module = open_transformers(graph, weights.transformers).to(self.device)
        elif graph.suffix == ".pt2":
            self.module = self.torch.export.load(graph).module().to(self.device)
        else:
            self.module = self.torch.jit.load(graph, map_location=self.device).eval()
        self.torch.set_grad_enabled(False)
        profile_torch(self.recorder, self.device)

    def predict(self, inputs: Sequence[np.ndarray]) -> list[Any]:
        return self._on_host(self.module(*map(self._on_device, inputs)))

    def _on_device(self, array: np.ndarray) -> Any:
        if array.dtype.hasobject:  # TorchScript takes strings as lists.
            return array.tolist()
        tensor = self.torch.from_numpy(array)
        return tensor if self.gpu is None else tensor.to(self.device)

    def _on_host(self, result: Any) -> list[Any]:
        """The tensors of a nested result, in order. Copying them waits for the device."""
        if isinstance(result, self.torch.Tensor):
            return [result.numpy(force=True)]
        if isinstance(result, Mapping):
            result = tuple(result.values())
        if isinstance(result, list) and all(isinstance(item, str | int | float) for item in result):
            return [np.array(result)]
        if isinstance(result, tuple | list):
            return [output for item in result for output in self._on_host(item)]
        return [result]


BUILT_IN: dict[str, type[OnnxRuntime | PyTorch]] = {"onnxruntime": OnnxRuntime, "pytorch": PyTorch}


def from_file(path: Path) -> type[Backend]:
    try:
        module = import_file(f"npbench_backend_{cache.digest(str(path))}", path)
    except ModuleNotFoundError as error:
        raise Unavailable(
            f"{path} needs the module {error.name}; install the package that provides it"
        ) from error
    own = [value for value in vars(module).values() if getattr(value, "__module__", "") == module.__name__]
    found = [value for value in own if isinstance(value, type) and issubclass(value, Backend)]
    if len(found) != 1:
        raise UsageError(
            f"{path}: must define one subclass of {Backend.__module__}.Backend, not {len(found)}"
        )
    return found[0]


def require(module: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise Unavailable(f"{one_line(error)}; pip install '.[infer]' in the clone") from error


def open_transformers(config: Path, class_name: str) -> Any:
    loader = getattr(require("transformers"), class_name)
    return loader.from_pretrained(config.parent, local_files_only=True, trust_remote_code=False).eval()
