"""IREE on the CPU: JAX traces a port, and IREE compiles and runs it."""

import functools
import os
import re
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from npbench.derive.printers.iree import running
from npbench.errors import Unavailable, Unsupported
from npbench.frameworks import build_cache
from npbench.frameworks.base import Framework
from npbench.frameworks.build_keys import Builder
from npbench.frameworks.packages import require
from npbench.records import Kernel, Variant
from npbench.suites.benchmark import Benchmark

_INSTALL = "pip install '.[iree]' in the clone"


class IreeFramework(Framework):
    """Immutable arrays on IREE's device `local-task`. A call returns when its work is done."""

    derived_variants = ("default",)
    distribution = "iree-base-compiler"
    _builder = Builder(("iree", "jax", "jaxlib"), ("IREE_", "JAX_"), programs=("ld", "ld.lld"))

    def prepare(self) -> None:
        _ = self._runtime

    @functools.cached_property
    def _runtime(self) -> Any:
        os.environ["JAX_PLATFORMS"] = "cpu"
        for name in ("jax", "iree.compiler"):
            require(name, _INSTALL)
        runtime = require("iree.runtime", _INSTALL)
        if not (shutil.which("ld.lld") or shutil.which("ld")):
            raise Unavailable("IREE needs the system's linker; on Debian: apt install binutils")
        runtime.flags.parse_flags(f"--task_topology_group_count={self.threads}")
        return runtime

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"threads": self.threads, "flags": " ".join(running.FLAGS)}

    def copy_func(self) -> Callable[[Any], Any]:
        return lambda array: running._to_device(array) if isinstance(array, np.ndarray) else array.copy()

    def copy_back_func(self) -> Callable[[Any], Any]:
        return lambda value: value.to_host().copy() if isinstance(value, self._runtime.DeviceArray) else value

    def immutable(self) -> bool:
        return True

    def fixed_at_load(self) -> tuple[type, ...]:
        return (int, str, tuple)  # They may be static arguments.

    def load(self, bench: Benchmark, variant: Variant, data: dict[str, Any]) -> Kernel:
        if variant.path is None:
            return self.derive(bench, variant.name, data)
        kernel = bench.function(Path(variant.path))
        values = [data[name] for name in bench.info["input_args"]]
        sizes: list[object] = [one for one in values if isinstance(one, int)]
        sizes += [(one.shape, one.dtype.str) for one in values if isinstance(one, np.ndarray)]
        with build_cache.folder("iree", self._builder.key, Path(variant.path).read_bytes(), sizes) as folder:
            os.environ["IREE_CACHE_DIR"] = str(folder)
            try:  # Only a call compiles.
                bench.call(kernel, bench.copies(data, self.copy_func()))
            except Exception as error:
                if variant.origin == "derived" and (cause := _refusal(error)):
                    raise Unsupported(cause) from error
                raise
            finally:
                del os.environ["IREE_CACHE_DIR"]  # Nothing may write there without the lock.
        return kernel

    def port_text(self, bench: Benchmark, name: str, data: dict[str, Any]) -> str:
        from npbench.derive.printers.iree.port import port  # Late: a trial only loads the file.
        from npbench.derive.reader.entry import read_benchmark

        return port(functools.partial(read_benchmark, bench, data))


def _refusal(error: Exception) -> str | None:
    """Why IREE does not take a program that JAX does, if that is what the error says."""
    text = str(error)
    if type(error).__name__ == "CompilerToolError":
        cause = re.search(r"error: (.*)", text)
        return f"IREE cannot compile this: {cause[1][:200] if cause else 'its compiler crashes'}"
    if cause := re.search(r"(?:FAILED_PRECONDITION|UNIMPLEMENTED); ([^;]*)", text):
        return f"IREE's runtime rejects what its compiler made: {cause[1]}"
    return text if "this port assumes" in text else None
