"""ONNX Runtime, on the CPU or on a CUDA device."""

import functools
import linecache
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from npbench.errors import Unavailable, one_line
from npbench.frameworks import derived_files
from npbench.frameworks.base import Framework
from npbench.frameworks.packages import require
from npbench.records import Kernel, Variant
from npbench.spans.recorder import Recorder
from npbench.suites.benchmark import Benchmark

if TYPE_CHECKING:
    from npbench.frameworks.onnx.runtime import Sessions


class OnnxRuntimeFramework(Framework):
    """Runs a file that builds one graph: a derived port, or one that is derived from a written port."""

    derived_variants = ("graph",)

    def __init__(self, fname: str) -> None:
        super().__init__(fname)
        self.device = "cuda" if self.info["arch"] == "gpu" else "cpu"
        self.extra = "onnxruntime-gpu" if self.device == "cuda" else "onnxruntime"
        self.sessions: Sessions | None = None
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
            "graph_optimisation": self.sessions.optimised if self.sessions else None,
        }

    def attach_profiler(self, recorder: Recorder) -> None:
        self.recorder = recorder  # The profiler belongs to a session, which `load` makes.

    def copy_func(self) -> Callable[[Any], Any]:
        from npbench.frameworks.onnx.runtime import to_device

        return functools.partial(to_device, device=self.device)

    def copy_back_func(self) -> Callable[[Any], Any]:
        from npbench.frameworks.onnx.runtime import to_host

        return to_host

    def immutable(self) -> bool:
        return True

    def port_text(self, bench: Benchmark, name: str, data: dict[str, Any]) -> str:
        from npbench.derive.printers.onnx.port import port
        from npbench.derive.reader.entry import read_benchmark

        return port(functools.partial(read_benchmark, bench, data), self.device)

    def load(self, bench: Benchmark, variant: Variant, data: dict[str, Any]) -> Kernel:
        if variant.path is None:
            return self.derive(bench, variant.name, data)
        path, arguments = Path(variant.path), {name: data[name] for name in bench.info["input_args"]}
        module = bench.module(path)
        if hasattr(module, "open_session"):  # It was derived, though it may have been edited since.
            self.open(module)
            if hasattr(module, "prepare"):  # A port in stages builds each graph when it gets there.
                bench.call(module.prepare, bench.copies(data, lambda array: array))
            return bench.function(path)
        function = bench.function(path)
        kernel: Kernel = getattr(
            self.derived_from(function, arguments, bench.info["output_args"]), function.__name__
        )
        return kernel

    def derived_from(self, function: Kernel, arguments: dict[str, Any], updates: Sequence[str]) -> ModuleType:
        """A written port is NumPy code, from which a graph is derived as it is from a reference."""
        from onnxruntime.capi.onnxruntime_pybind11_state import NotImplemented as NoKernel

        from npbench.derive.core.nodes import Place
        from npbench.derive.printers.onnx.port import port
        from npbench.derive.reader.entry import read

        path = derived_files.place(port(functools.partial(read, function, arguments, updates), self.device))
        module = ModuleType(path.stem)
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
        try:
            self.open(module)
            if hasattr(module, "prepare"):
                module.prepare(*arguments.values())
        except NoKernel as error:
            file, calls = function.__code__.co_filename, re.findall(r"for (\w+\()", str(error))
            for number, line in enumerate(linecache.getlines(file), 1):
                if calls and f"op.{calls[0]}" in line:
                    cause = "ONNX Runtime has no kernel for this operator and dtype; write it in NumPy"
                    raise Place(file, number).refusal(cause) from error
            raise
        return module

    def open(self, module: ModuleType) -> None:
        """Have a port open its sessions on this framework's device and threads."""
        from npbench.frameworks.onnx.runtime import Sessions

        self.sessions = Sessions(
            getattr(module.open_session, "own", module.open_session), self.device, self.recorder
        )
        vars(module).update(DEVICE=self.device, THREADS=self.threads, open_session=self.sessions)
