"""The PyTorch framework, on the CPU or on a CUDA device."""

import functools
import importlib
import os
import re
import tempfile
import uuid
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from npbench import cache
from npbench.derive.normal_form import source
from npbench.errors import Unavailable
from npbench.frameworks import build_cache
from npbench.frameworks.base import Framework
from npbench.frameworks.build_keys import COMPILER_VARIABLES, Builder
from npbench.frameworks.packages import require
from npbench.records import Kernel, Variant
from npbench.spans.recorder import Recorder
from npbench.spans.torch_profiler import profile_torch
from npbench.suites.benchmark import Benchmark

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

    def port_text(self, bench: Benchmark, name: str, data: dict[str, Any]) -> str:
        from npbench.derive.printers.torch.port import port
        from npbench.derive.reader.entry import read_benchmark

        return port(functools.partial(read_benchmark, bench, data), self.device, compiled=name == "compile")

    def load(self, bench: Benchmark, variant: Variant, data: dict[str, Any]) -> Kernel:
        kernel = super().load(bench, variant, data)
        if variant.path is None:  # `derive` has loaded a file already.
            return kernel
        path = Path(variant.path)
        files = {path, *(Path(str(module.__file__)) for module in self._builder.written())}
        _check_switches(file.read_bytes() for file in files)
        if variant.origin == "derived" and variant.name == "compile":
            self._compile(functools.partial(bench.call, kernel, bench.copies(data, self.copy_func())))
            self._note_built(
                path.read_text(encoding="utf-8"), [data[name] for name in bench.info["input_args"]]
            )
        return kernel

    def _compile(self, first_call: Callable[[], Any]) -> None:
        """By a first call, so that compiling counts as loading."""
        # On import, Inductor places its precompiled headers in the temporary folder, whatever its cache is.
        usual, tempfile.tempdir = tempfile.tempdir, str(self.folder)
        try:
            importlib.import_module("torch._inductor.codecache")
        finally:
            tempfile.tempdir = usual
        # A pool of compiling processes would still be starting up while the samples are taken.
        self.torch._inductor.config.compile_threads = 1
        first_call()

    def _note_built(self, program: str, arguments: list[Any]) -> None:
        """Inductor keeps the code itself; this entry tells a warm load from a cold one."""
        layout = [(one.shape, one.dtype) if isinstance(one, np.ndarray) else None for one in arguments]
        key = (self._checked_cache().name, self.device, self.threads, program, layout)
        (cache.folder("torch-graphs", *key) / "built").touch()

    def decorate(self, bench: Benchmark, data: dict[str, Any]) -> Kernel:
        _check_switches([b"torch.compile"])
        program = source.read(bench.reference())
        # Without `fullgraph`, what does not compile would run in NumPy and be timed under PyTorch's name.
        compiled = self.torch.compile(program.execute()[program.entry], fullgraph=True)
        tensor, arguments = self.torch.Tensor, [data[name] for name in bench.info["input_args"]]
        compiled(*(np.copy(value) if isinstance(value, np.ndarray) else value for value in arguments))
        self._note_built(program.digest(), arguments)
        return lambda *values: compiled(*[one.numpy() if isinstance(one, tensor) else one for one in values])

    def _checked_cache(self) -> Path:
        """One folder for all graphs, which share a precompiled header. Its name is new whenever it is emptied."""
        with build_cache.folder("torch", self._builder.key, compiled=False) as entry:
            folder = next(entry.glob("inductor-*"), entry / f"inductor-{uuid.uuid4().hex[:8]}")
            folder.mkdir(exist_ok=True)
        return folder


def _check_switches(sources: Iterable[bytes]) -> None:
    """Code that asks for a compiler must not be timed without it. `sources` is read only if one is off."""
    off = {
        compiler: name
        for name, (values, compiler) in _SWITCHES.items()
        if re.fullmatch(values, os.environ.get(name, ""), re.IGNORECASE)
    }
    for code in sources if off else ():
        for compiler, name in off.items():
            if re.search(rf"\btorch\b.*\b{compiler}\b".encode(), code):
                raise Unavailable(f"{name} is set, so torch.{compiler} would do nothing; unset it")
