"""ONNX Runtime, on an ONNX graph."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from npbench.errors import Unavailable
from npbench.inference.backends import Backend
from npbench.inference.weights import Weights
from npbench.models.runtimes.packages import require
from npbench.spans.onnx_profiler import profiled_session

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
