"""ONNX Runtime, on the CPU or on a CUDA device."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from npbench.derive import source
from npbench.errors import Unavailable, one_line
from npbench.frameworks.base import Framework
from npbench.frameworks.packages import require
from npbench.records import Kernel, Variant
from npbench.spans.recorder import Recorder
from npbench.suites.benchmark import Benchmark


class OnnxRuntimeFramework(Framework):
    """Translates a reference or a written port into one graph, and runs that on bound buffers."""

    derived_variants = ("graph",)

    def __init__(self, fname: str) -> None:
        super().__init__(fname)
        self.device = "cuda" if self.info["arch"] == "gpu" else "cpu"
        self.extra = "onnxruntime-gpu" if self.device == "cuda" else "onnxruntime"
        self.optimised: bool | None = None
        self.recorder = Recorder()

    def prepare(self) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It is read at import.
        install = f"pip install '.[{self.extra}]' in the clone"
        ort = require("onnxruntime", install)
        require("onnx", install)
        ort.disable_telemetry_events()
        if self.device == "cpu":
            return
        if "CUDAExecutionProvider" not in ort.get_available_providers():
            raise Unavailable(
                f"this onnxruntime is built without CUDA; pip uninstall onnxruntime, then {install}"
            )
        ort.preload_dlls()  # CUDA and cuDNN from NVIDIA's wheels, where those are installed
        try:
            self.copy_func()([0.0])
        except Exception as error:
            raise Unavailable(
                f"no usable CUDA device ({one_line(error, 120)}); see `npbench doctor`"
            ) from error

    def version(self) -> str:
        import onnxruntime

        return onnxruntime.__version__

    def settings(self) -> dict[str, Any]:
        from npbench.frameworks.onnx.runtime import PROVIDERS

        return super().settings() | {
            "provider": PROVIDERS[self.device],
            "threads": self.threads,
            "x64": True,
            "tf32": False,
            "graph_optimisation": self.optimised,
        }

    def attach_profiler(self, recorder: Recorder) -> None:
        self.recorder = recorder  # The profiler belongs to a session, which `load` makes.

    def copy_func(self) -> Callable[[Any], Any]:
        from npbench.frameworks.onnx.runtime import DeviceArray

        return lambda array: DeviceArray.from_host(array, self.device)

    def copy_back_func(self) -> Callable[[Any], Any]:
        from npbench.frameworks.onnx.runtime import DeviceArray

        return lambda array: array.to_host() if isinstance(array, DeviceArray) else array

    def immutable(self) -> bool:
        return True

    def load(self, bench: Benchmark, variant: Variant, data: dict[str, Any]) -> Kernel:
        function = bench.reference() if variant.path is None else bench.function(Path(variant.path))
        arguments = {name: data[name] for name in bench.info["input_args"]}
        return self.compile(function, arguments, bench.info["output_args"])

    def compile(self, function: Kernel, arguments: dict[str, Any], updated: list[str]) -> Kernel:
        """The graph of `function` for these arguments, returning its results and then the `updated` arrays."""
        from npbench.derive.onnx.translate import translate
        from npbench.frameworks.onnx.runtime import GraphKernel

        program = source.read(function)
        translation = translate(program, arguments, updated)
        self.optimised = translation.single_precision
        return GraphKernel(program, translation, arguments, self.device, self.threads, self.recorder)
