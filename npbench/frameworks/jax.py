"""JAX on the one device that the descriptor's `arch` names."""

import contextlib
import functools
import itertools
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from npbench.derive.normal_form import source
from npbench.errors import Unavailable, Unsupported, one_line
from npbench.frameworks import build_cache
from npbench.frameworks.base import Framework
from npbench.frameworks.build_keys import Builder
from npbench.frameworks.packages import require
from npbench.records import DECORATOR, Kernel, Variant
from npbench.suites.benchmark import Benchmark

MOST_COMPILATIONS = 300
_PACKAGES = ("jax", "jaxlib", "jax_plugins", "jax_cuda12_plugin", "jax_cuda13_plugin")


class JaxFramework(Framework):
    """Immutable arrays and asynchronous calls, compiled by XLA in NumPy's precision."""

    derived_variants = ("jit",)
    has_decorator = True
    asynchronous = True
    distribution = "jax"

    def __init__(self, fname: str) -> None:
        super().__init__(fname)
        self._builder = Builder(_PACKAGES, ("JAX_", "XLA_", "TF_XLA_"))
        self._scalars: dict[int, list[str]] = {}  # by a port's id, the numbers that it takes on the device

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
        _refuse_without_jit(jax)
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
            elif isinstance(value, dict | SimpleNamespace):
                self.synchronize(*(value if isinstance(value, dict) else vars(value)).values())
            elif hasattr(value, "block_until_ready"):
                value.block_until_ready()

    def immutable(self) -> bool:
        return True

    def imports(self) -> dict[str, Any]:
        return super().imports() | {"__npb_place": self._jax.device_put}

    def setup_str(self, bench: Benchmark, impl: Kernel | None = None) -> str:
        """A number that compiled code takes as an input would otherwise go to the device inside the clock."""
        steps = [
            f"{name} = __npb_place({name}); __npb_sync({name})" for name in self._scalars.get(id(impl), ())
        ]
        return "; ".join([*steps, super().setup_str(bench, impl)])

    def impl_files(self, bench: Benchmark) -> list[tuple[Path, str]]:
        names = {"lib": "lib-implementation"} if bench.spec.foreign else {}
        return [(path, names.get(name, name)) for path, name in super().impl_files(bench)]

    def fixed_at_load(self) -> tuple[type, ...]:
        return (int, str, tuple)  # They may be static arguments.

    def load(self, bench: Benchmark, variant: Variant, data: dict[str, Any]) -> Kernel:
        load = super().load
        try:
            return self._compiled(lambda: load(bench, variant, data), bench, variant, data)
        except ValueError as error:
            if variant.origin == "derived" and "this port assumes" in str(error):  # Only a run could tell.
                raise Unsupported(str(error)) from error
            raise

    def decorate(self, bench: Benchmark, data: dict[str, Any]) -> Kernel:
        if changed := bench.info["output_args"]:
            raise Unsupported(
                f"the function changes its argument {changed[0]}, and JAX's arrays cannot be changed"
            )
        program = source.read(bench.reference())
        function = program.execute(np=self._jax.numpy)[program.entry]
        # Sizes, counts and switches cannot be traced.
        static = [
            place for place, name in enumerate(bench.info["input_args"]) if isinstance(data[name], int | str)
        ]
        kernel = self._jax.jit(function, static_argnums=static)
        return self._compiled(lambda: kernel, bench, Variant(DECORATOR, "derived"), data)

    def _compiled(
        self, make: Callable[[], Kernel], bench: Benchmark, variant: Variant, data: dict[str, Any]
    ) -> Kernel:
        jax, names = self._jax, bench.info["input_args"]
        with self._own_cache(bench, variant, data):
            kernel = make()
            _refuse_without_jit(jax)  # The port may have set it.
            numbers = [name for name in names if isinstance(data[name], int | float | complex | np.number)]
            traced = []
            if isinstance(kernel, jax.stages.Wrapped):
                # `jit` finds this executable again, so that the first call does not include compiling.
                kernel.lower(*(data[name] for name in names)).compile()
                traced = [name for name in numbers if self._is_traced(kernel, names, data, name)]
            else:  # Only a call compiles what a plain function uses.
                with self._few_compilations() if variant.origin == "derived" else contextlib.nullcontext():
                    self.synchronize(bench.call(kernel, bench.copies(data, self.copy_func())))
        self._scalars[id(kernel)] = traced
        return kernel

    @contextlib.contextmanager
    def _few_compilations(self) -> Iterator[None]:
        """A port in stages is compiled for each shape that the data give, which could go on for an hour."""
        counter, monitoring = itertools.count(1), self._jax.monitoring

        def count(event: str, seconds: float, **details: Any) -> None:
            if event.endswith("/backend_compile_duration") and next(counter) > MOST_COMPILATIONS:
                raise Unsupported(
                    f"the data give arrays of so many shapes that JAX would compile over {MOST_COMPILATIONS} "
                    "times; keep each array at one size, and mark its unused elements with a mask"
                )

        monitoring.register_event_duration_secs_listener(count)
        try:
            yield
        finally:
            monitoring.unregister_event_duration_listener(count)

    def _is_traced(self, kernel: Any, names: list[str], data: dict[str, Any], name: str) -> bool:
        try:
            kernel.lower(*(self._jax.device_put(data[n]) if n == name else data[n] for n in names))
        except (ValueError, TypeError, OverflowError):  # A static argument cannot be an array.
            return False
        return True

    def port_text(self, bench: Benchmark, name: str, data: dict[str, Any]) -> str:
        from npbench.derive.printers.jax import port

        return port(bench, data)

    @contextlib.contextmanager
    def _own_cache(self, bench: Benchmark, variant: Variant, data: dict[str, Any]) -> Iterator[None]:
        """Give each cell a folder of its own, so that the cache's state says whether this cell was compiled."""
        from jax.experimental.compilation_cache import compilation_cache

        code = Path(variant.path or bench.reference_path).read_bytes()
        values = [data[name] for name in bench.info["input_args"]]
        sizes = [(v.shape, v.dtype.str) if hasattr(v, "shape") else _named(v) for v in values]
        with build_cache.folder(
            "jax", self._builder.key, self.info["arch"], self.threads, variant.name, code, sizes
        ) as folder:
            compilation_cache.reset_cache()
            compilation_cache.set_cache_dir(str(folder))
            yield


def _named(value: Any) -> str:
    """XLA has its own key within the folder, so the address in an object's text can be left out."""
    return repr(value) if isinstance(value, int | float | str | tuple) else type(value).__name__


def _refuse_without_jit(jax: Any) -> None:
    if jax.config.jax_disable_jit:
        raise Unavailable("JAX_DISABLE_JIT is set, so JAX would compile no port as a whole; unset it")
