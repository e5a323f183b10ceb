"""JAX on the one device that the descriptor's `arch` names."""

import contextlib
import functools
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from npbench.catalog.benchmark import Benchmark
from npbench.errors import Unavailable, one_line
from npbench.frameworks import intact, source
from npbench.frameworks.base import Framework, Kernel, require
from npbench.records import Variant


class JaxFramework(Framework):
    """Immutable arrays and asynchronous calls, compiled by XLA in NumPy's precision."""

    derived_variants = ("jit",)
    asynchronous = True
    distribution = "jax"

    def prepare(self) -> None:
        _ = self._jax

    @functools.cached_property
    def _jax(self) -> Any:
        gpu = self.info["arch"] == "gpu"
        install = f"pip install '.[{'jax-gpu' if gpu else 'jax'}]' in the clone"
        os.environ["PJRT_NPROC"] = str(self.threads)  # XLA sizes its thread pools by this alone.
        # It would take three quarters of a GPU's memory, and `npbench check` runs several workers at once.
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        jax = require("jax", install)
        jax.config.update("jax_platforms", "cuda" if gpu else "cpu")
        jax.config.update("jax_enable_x64", True)
        # On a GPU, float32 products would otherwise be rounded to TF32.
        jax.config.update("jax_default_matmul_precision", "highest")
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
        try:
            platform = jax.devices()[0].platform
        except (RuntimeError, AssertionError) as error:
            device = "CUDA device" if gpu else "CPU backend"
            raise Unavailable(f"JAX finds no {device} ({one_line(error, 120)}); {install}") from error
        if (platform == "gpu") != gpu:
            raise Unavailable(f"JAX already runs on the {platform.upper()} in this process; start a new one")
        return jax

    def settings(self) -> dict[str, Any]:
        jax = self._jax
        settings = {
            "device": jax.devices()[0].device_kind,
            "x64": jax.config.jax_enable_x64,
            "tf32": jax.config.jax_default_matmul_precision not in ("highest", "float32"),
            "threads": self.threads,
        }
        if flags := os.environ.get("XLA_FLAGS"):
            settings["xla_flags"] = flags
        return settings

    def copy_func(self) -> Callable[[Any], Any]:
        jax = self._jax

        def copy(array: Any) -> Any:
            if not isinstance(array, np.ndarray):  # a sparse matrix, in some suites
                return array.copy()
            # `device_put` alone may share the host's memory, which a port that donates would overwrite.
            return jax.device_put(array).copy()

        return copy

    def copy_back_func(self) -> Callable[[Any], Any]:
        return lambda value: np.array(value) if isinstance(value, self._jax.Array) else value

    def synchronize(self, *values: Any) -> None:
        for value in values:
            if isinstance(value, tuple | list):
                self.synchronize(*value)
            elif isinstance(value, dict):
                self.synchronize(*value.values())
            elif hasattr(value, "block_until_ready"):
                value.block_until_ready()

    def immutable(self) -> bool:
        return True

    def impl_files(self, bench: Benchmark) -> list[tuple[Path, str]]:
        names = {"lib": "lib-implementation"} if bench.spec.foreign else {}
        return [(path, names.get(name, name)) for path, name in super().impl_files(bench)]

    def load(self, bench: Benchmark, variant: Variant, data: dict[str, Any]) -> Kernel:
        jax, names = self._jax, bench.info["input_args"]
        with self._own_cache(bench, variant, data):
            kernel = super().load(bench, variant, data)
            if isinstance(kernel, jax.stages.Wrapped):
                # `jit` finds this executable again, so that the first call does not include compiling.
                kernel.lower(*(data[name] for name in names)).compile()
            elif variant.origin == "written":  # Only a call compiles what a plain function uses.
                copy, arrays = self.copy_func(), bench.info["array_args"]
                self.synchronize(kernel(*(copy(data[n]) if n in arrays else data[n] for n in names)))
        return kernel

    def derive(self, bench: Benchmark, name: str, data: dict[str, Any]) -> Kernel:
        from npbench.frameworks.jax.derive import derive

        arguments = {argument: data[argument] for argument in bench.info["input_args"]}
        return derive(source.read(bench.reference()), arguments, bench.info["output_args"])

    @contextlib.contextmanager
    def _own_cache(self, bench: Benchmark, variant: Variant, data: dict[str, Any]) -> Iterator[None]:
        """Give each cell a folder of its own, so that the cache's state says whether this cell was compiled."""
        from jax.experimental.compilation_cache import compilation_cache

        code = Path(variant.path or bench.reference_path).read_bytes()
        values = [data[name] for name in bench.info["input_args"]]
        sizes = [(v.shape, v.dtype.str) if hasattr(v, "shape") else repr(v) for v in values]
        with intact.folder("jax", self.version(), self.info["arch"], self.threads, code, sizes) as folder:
            compilation_cache.reset_cache()
            compilation_cache.set_cache_dir(str(folder))
            yield
