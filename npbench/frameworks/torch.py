"""The PyTorch framework, on the CPU or on a CUDA device."""

import os
import re
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from npbench import cache
from npbench.derive import source
from npbench.errors import Unavailable
from npbench.frameworks import build_cache
from npbench.frameworks.base import Framework
from npbench.frameworks.build_keys import COMPILER_VARIABLES, Builder
from npbench.frameworks.packages import require
from npbench.nesting import flatten
from npbench.records import Kernel, Variant
from npbench.spans.recorder import Recorder
from npbench.spans.torch_profiler import profile_torch
from npbench.suites.benchmark import Benchmark
from npbench.tolerance import Tolerance

# The variables that switch a compiler off, each with the values that do so and that compiler.
_SWITCHES = {
    "TORCHDYNAMO_DISABLE": ("1", "compile"),
    "TORCH_COMPILE_DISABLE": ("1", "compile"),
    "PYTORCH_JIT": ("0|0v|false|no", "jit"),
}


class TorchFramework(Framework):
    """Ports take tensors, and write to them where the reference writes to its arrays."""

    derived_variants = ("eager", "compile")
    distribution = "torch"

    def __init__(self, fname: str) -> None:
        super().__init__(fname)
        self.asynchronous = self.info["arch"] == "gpu"
        self.device = "cuda" if self.asynchronous else "cpu"
        self.has_decorator = self.device == "cpu"  # It computes where NumPy's arrays are.
        self._builder = Builder(
            ("torch", "triton"),
            ("TORCH", "PYTORCH_", "INDUCTOR_", "ATEN_", "TRITON_", *COMPILER_VARIABLES),
            programs=(os.environ.get("CXX", "g++"),),
        )

    def prepare(self) -> None:
        # It would let a port that fails to compile run uncompiled.
        os.environ.pop("TORCHDYNAMO_SUPPRESS_ERRORS", None)
        self.folder = self._checked_cache()
        # Inductor writes the number of threads into its loops, and before 2.13 leaves it out of its keys.
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(self.folder / f"threads-{self.threads}")
        os.environ["TRITON_CACHE_DIR"] = str(self.folder / "triton")
        self.torch = torch = require("torch", "pip install '.[torch]' in the clone")
        if self.device == "cuda" and not torch.cuda.is_available():
            if torch.version.cuda is None:
                raise Unavailable(
                    f"torch {torch.__version__} is built without CUDA; install a CUDA build from pytorch.org"
                )
            raise Unavailable("no CUDA device found; see `npbench doctor`")
        torch.set_num_threads(self.threads)
        # TF32 keeps 10 bits of a float32's 23, and cuDNN uses it unless told not to.
        torch.backends.cuda.matmul.allow_tf32 = False
        torch.backends.cudnn.allow_tf32 = False

    def settings(self) -> dict[str, Any]:
        torch = self.torch
        settings = {
            "device": "cpu",
            "threads": torch.get_num_threads(),
            "tf32": torch.backends.cuda.matmul.allow_tf32 or torch.backends.cudnn.allow_tf32,
        }
        if self.device == "cuda":
            return settings | {"device": torch.cuda.get_device_name(), "cuda": torch.version.cuda}
        blas = re.search(r"BLAS_INFO=(\w+)", torch.__config__.show())
        return settings | {"blas": blas[1] if blas else "unknown"}

    def attach_profiler(self, recorder: Recorder) -> None:
        profile_torch(recorder, self.device)

    def copy_func(self) -> Callable[[Any], Any]:
        # `from_numpy` shares the memory that it is given.
        return lambda array: self.torch.from_numpy(np.copy(array)).to(self.device)

    def copy_back_func(self) -> Callable[[Any], Any]:
        return lambda value: value.numpy(force=True) if isinstance(value, self.torch.Tensor) else value

    def synchronize(self, *values: Any) -> None:
        self.torch.cuda.synchronize()

    def fixed_at_load(self) -> tuple[type, ...]:
        return ()

    def load(self, bench: Benchmark, variant: Variant, data: dict[str, Any]) -> Kernel:
        kernel = super().load(bench, variant, data)
        for name, (off, compiler) in _SWITCHES.items():
            if variant.path and re.fullmatch(off, os.environ.get(name, ""), re.IGNORECASE):
                texts = [Path(str(module.__file__)).read_bytes() for module in self._builder.written()]
                if any(re.search(rf"\btorch\b.*\b{compiler}\b".encode(), text) for text in texts):
                    raise Unavailable(f"{name} is set, so torch.{compiler} would do nothing; unset it")
        return kernel

    def derive(self, bench: Benchmark, name: str, data: dict[str, Any]) -> Kernel:
        from npbench.derive.torch import choices, eager, graph

        program = source.read(bench.reference())
        arguments = [data[argument] for argument in bench.info["input_args"]]
        if name == "compile":
            kernel = graph.derive(program, arguments, self.device, self.folder)
            self._checked_cache()  # to note the sizes of the new files
        else:
            kernel = eager.derive(program, arguments, self.device)
        tolerance = Tolerance.of(bench.info, bench.spec.foreign)
        choices.refuse_if_choice_shows(
            program, bench.reference(), self._on_host(kernel), arguments, tolerance
        )
        return kernel

    def decorate(self, bench: Benchmark, data: dict[str, Any]) -> Kernel:
        for name, (off, compiler) in _SWITCHES.items():
            if compiler == "compile" and re.fullmatch(off, os.environ.get(name, "")):
                raise Unavailable(f"{name} is set, so torch.compile would do nothing; unset it")
        program = source.read(bench.reference())
        # Without `fullgraph`, what does not compile would run in NumPy and be timed under PyTorch's name.
        compiled = self.torch.compile(program.execute()[program.entry], fullgraph=True)
        tensor, arguments = self.torch.Tensor, [data[name] for name in bench.info["input_args"]]
        compiled(*(np.copy(value) if isinstance(value, np.ndarray) else value for value in arguments))
        # Inductor keeps the code itself; this entry tells a warm load from a cold one.
        layout = [
            (value.shape, value.dtype) if isinstance(value, np.ndarray) else None for value in arguments
        ]
        key = (self._checked_cache().name, self.threads, program.digest(), layout)
        (cache.folder("torch-graphs", *key) / "built").touch()
        return lambda *values: compiled(*[one.numpy() if isinstance(one, tensor) else one for one in values])

    def _checked_cache(self) -> Path:
        """One folder for all graphs, which share a precompiled header. Its name is new whenever it is emptied."""
        with build_cache.folder("torch", self._builder.key, compiled=False) as entry:
            folder = next(entry.glob("inductor-*"), entry / f"inductor-{uuid.uuid4().hex[:8]}")
            folder.mkdir(exist_ok=True)
        return folder

    def _on_host(self, kernel: Kernel) -> Kernel:
        """`kernel` as a function of host arrays."""
        to_device, to_host = self.copy_func(), self.copy_back_func()

        def call(*arguments: Any) -> Any:
            inputs = [to_device(each) if isinstance(each, np.ndarray) else each for each in arguments]
            result = kernel(*inputs)
            for argument, given in zip(arguments, inputs, strict=True):
                if isinstance(argument, np.ndarray):
                    argument[...] = to_host(given)
            return tuple(flatten(result, to_host))

        return call
