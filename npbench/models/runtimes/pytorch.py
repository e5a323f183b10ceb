"""PyTorch, on TorchScript, an exported program or a model of Transformers."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from npbench.errors import Unavailable, UsageError
from npbench.inference.backends import Backend
from npbench.inference.weights import Weights
from npbench.models.runtimes.packages import require
from npbench.spans.torch_profiler import profile_torch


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


def open_transformers(config: Path, class_name: str) -> Any:
    loader = getattr(require("transformers"), class_name)
    return loader.from_pretrained(config.parent, local_files_only=True, trust_remote_code=False).eval()
