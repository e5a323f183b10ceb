"""Numba, compiled before the clock starts and cached away from the sources."""

import ast
import contextlib
import functools
import importlib.util
import os
import random
import re
import sys
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from npbench.derive.normal_form import source
from npbench.derive.normal_form.program import locate
from npbench.errors import Unavailable, Unsupported, UsageError
from npbench.frameworks import build_cache
from npbench.frameworks.base import Framework
from npbench.frameworks.build_keys import Builder
from npbench.frameworks.packages import require
from npbench.records import Kernel, Variant
from npbench.suites.benchmark import Benchmark

INSTALL = "pip install '.[numba]' in the clone"

# What NPBench calls the variant in `<module>_numba_<suffix>.py`.
NPBENCH_VARIANTS = {
    "n": "nopython-mode",
    "np": "nopython-mode-parallel",
    "npr": "nopython-mode-parallel-range",
    "o": "object-mode",
    "op": "object-mode-parallel",
    "opr": "object-mode-parallel-range",
}


class NumbaFramework(Framework):
    """Loops over NumPy arrays, compiled through LLVM."""

    derived_variants = ("serial", "parallel")
    has_decorator = True
    distribution = "numba"

    def __init__(self, fname: str) -> None:
        super().__init__(fname)
        self._functions: list[Any] = []  # the dispatchers of the variant loaded last
        # The library path decides whether it finds Intel's vector functions.
        self._builder = Builder(("numba", "llvmlite", "scipy"), ("NUMBA_", "LLVMLITE_", "LD_LIBRARY_PATH"))

    def prepare(self) -> None:
        _ = self._numba

    @functools.cached_property
    def _numba(self) -> Any:
        os.environ.pop("NUMBA_CACHE_LOCATOR_CLASSES", None)  # It would overrule the folders chosen here.
        numba = require("numba", INSTALL)
        _refuse_without_jit(numba)
        if importlib.util.find_spec("scipy") is None:
            raise Unavailable(f"Numba takes its BLAS from scipy, which is not installed; {INSTALL}")
        # What `cache=True` keeps must not outlive this process: Numba would miss changes to other files.
        self._unkept = tempfile.TemporaryDirectory(dir=os.environ.get("NPBENCH_SCRATCH"))
        numba.config.CACHE_DIR = self._unkept.name
        warnings.simplefilter("ignore", numba.NumbaPerformanceWarning)
        return numba

    def settings(self) -> dict[str, Any]:
        options = [function.targetoptions for function in self._functions]
        parallel = any(option.get("parallel") for option in options)
        flags = [option["fastmath"] for option in options if option.get("fastmath")]
        return super().settings() | {
            "fastmath": True in flags or sorted(set().union(*flags)) or False,
            "threading_layer": self._numba.threading_layer() if parallel else None,
            "threads": self._numba.get_num_threads() if parallel else 1,
        }

    def seed(self, seed: int) -> None:
        self._seed(seed)

    @functools.cached_property
    def _seed(self) -> Any:
        def seed(number: int) -> None:
            np.random.seed(number)
            random.seed(number)

        return self._numba.njit(seed)

    def impl_files(self, bench: Benchmark) -> list[tuple[Path, str]]:
        return [(path, NPBENCH_VARIANTS.get(name, name)) for path, name in super().impl_files(bench)]

    def fixed_at_load(self) -> tuple[type, ...]:
        return ()

    def load(self, bench: Benchmark, variant: Variant, data: dict[str, Any]) -> Kernel:
        if variant.path is None:
            return self.derive(bench, variant.name, data)
        kernel = bench.function(Path(variant.path))
        _refuse_without_jit(self._numba)  # The port may have set it.
        module, written = bench.module(Path(variant.path)), self._builder.written()
        folder = self._compile(kernel, module, bench, data, self._builder.sources())
        if self._builder.written() != written:  # A function imported a file, which the key knows nothing of.
            build_cache.empty(folder)
        # A suite's port may call a library that is built on Numba.
        if bench.spec.script and not any(map(_uses_numba, {module, *self._builder.written()})):
            raise UsageError(f"{Path(variant.path).name} compiles nothing with Numba; add @numba.njit")
        return kernel

    def port_text(self, bench: Benchmark, name: str, data: dict[str, Any]) -> str:
        from npbench.derive.printers.numba import port  # Late: a trial only loads the file.

        return port(bench, data, parallel=name == "parallel")

    def decorate(self, bench: Benchmark, data: dict[str, Any]) -> Kernel:
        program = source.read(bench.reference())
        for function in program.functions.values():  # Compiled code can call no other.
            function.decorator_list = [ast.Name("njit", ast.Load())]
        module = program.materialise("from numba import njit")
        kernel = getattr(module, program.entry)
        try:
            self._compile(kernel, module, bench, data, program.digest())
        except self._numba.core.errors.NumbaError as error:
            raise _refusal(error, str(module.__file__)) from error
        return kernel

    def _compile(
        self, kernel: Any, module: Any, bench: Benchmark, data: dict[str, Any], sources: object
    ) -> Path:
        """Compile `kernel` for copies of its arguments, or load it from the cache, in the folder that is returned.

        Numba looks only at the file that defines a function, so `sources` must stand for all else that it uses.
        """
        self._functions = [
            value
            for holder in self._sources(module)
            for value in vars(holder).values()
            if self._is_jitted(value)
        ]
        # One signature to a folder: two processes that add to one index can mix up their files.
        signature = tuple(self._type_of(data[name]) for name in bench.info["input_args"])
        threads = self._numba.config.NUMBA_NUM_THREADS
        key = (self._builder.key, module.__file__, sources, str(signature), threads)
        if any(function.targetoptions.get("parallel") for function in self._functions):
            self._numba.set_num_threads(min(self.threads, threads))
        with build_cache.folder("numba", *key) as folder, self._caching_in(folder):
            # The entry's machine code includes that of all that it calls.
            for function in [kernel] if self._is_jitted(kernel) else self._functions:
                function.enable_caching()
            if (
                self._is_jitted(kernel)
                and None not in signature
                and len(signature) == kernel.__code__.co_argcount
            ):
                if not kernel.signatures:
                    kernel.compile(signature)
            else:  # Only a call tells which types reach the compiled functions.
                bench.call(kernel, bench.copies(data, np.copy))
        return folder

    @contextlib.contextmanager
    def _caching_in(self, folder: Path) -> Iterator[None]:
        before, self._numba.config.CACHE_DIR = self._numba.config.CACHE_DIR, str(folder)
        try:
            yield
        finally:
            self._numba.config.CACHE_DIR = before

    def _type_of(self, value: Any) -> Any:
        """The type of what a port is given, or None. The copy of an array is dense and writable."""
        try:
            return self._numba.typeof(np.empty_like(value) if isinstance(value, np.ndarray) else value)
        except ValueError:
            return None

    def _is_jitted(self, value: Any) -> bool:
        return isinstance(value, self._numba.core.dispatcher.Dispatcher)

    def _sources(self, module: Any) -> list[Any]:
        """`module` and those that it takes compiled functions from."""
        found = [module]
        for holder in found:
            for value in vars(holder).values():
                if self._is_jitted(value):
                    value = sys.modules.get(value.py_func.__module__)
                elif not (isinstance(value, type(sys)) and value.__name__.startswith("npbench.")):
                    continue
                if getattr(value, "__file__", None) and value not in found:
                    found.append(value)
        return found


def _refusal(error: Exception, path: str) -> Unsupported:
    """Numba's page of errors as one line about the user's source."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    lines = [line.strip(" >") for line in text.splitlines() if not line.startswith("Failed in")]
    cause = "Numba cannot compile this: " + " ".join(" ".join(filter(None, lines[:4])).split())[:200]
    places = re.findall(re.escape(path.rpartition("/")[2]) + r'(?:", line | \()(\d+)', text)
    return Unsupported(places and locate(path, int(places[0]), cause) or cause)


def _uses_numba(module: Any) -> bool:
    """Whether it holds compiled functions, or makes some as it runs."""
    if any(type(value).__module__.startswith("numba.") for value in vars(module).values()):
        return True
    return (
        re.search(rb"(?m)^(?!\s*(from|import) ).*(jit|vectorize)\b", Path(module.__file__).read_bytes())
        is not None
    )


def _refuse_without_jit(numba: Any) -> None:
    if numba.config.DISABLE_JIT:
        raise Unavailable("NUMBA_DISABLE_JIT is set, so Numba would compile nothing; unset it")
