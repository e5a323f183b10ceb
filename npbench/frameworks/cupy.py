"""CuPy: NumPy's interface on a CUDA device."""

import functools
import importlib.metadata
import os
from collections.abc import Callable
from typing import Any

from npbench import cache
from npbench.errors import Unavailable, one_line
from npbench.frameworks.base import Framework
from npbench.frameworks.build_keys import COMPILER_VARIABLES, Builder
from npbench.frameworks.packages import require
from npbench.suites.benchmark import Benchmark

_INSTALL = "pip install 'cupy-cuda13x[ctk]' (cupy-cuda12x for a CUDA 12 driver)"


class CupyFramework(Framework):
    """Derives every port by putting `cupy` in NumPy's place."""

    derived_variants = ("default",)
    asynchronous = True

    def __init__(self, fname: str) -> None:
        super().__init__(fname)
        self.info.setdefault("array_module", "cupy")

    @functools.cached_property
    def cupy(self) -> Any:
        builder = Builder(("cupy", "cupy_backends"), ("CUPY_", *COMPILER_VARIABLES))
        # CuPy reads this on import. All cells share the folder, so it cannot tell whether one starts warm.
        os.environ["CUPY_CACHE_DIR"] = str(cache.folder("cupy", builder.key, compiled=False))
        return require("cupy", _INSTALL)

    def prepare(self) -> None:
        cupy = self.cupy
        try:
            devices, cause = cupy.cuda.runtime.getDeviceCount(), ""
        except RuntimeError as error:
            devices, cause = 0, f" ({one_line(error)})"
        if not devices:
            raise Unavailable(f"no CUDA device found{cause}; see `npbench doctor`")
        try:
            self.synchronize(cupy.zeros(1) + 1)
        except Exception as error:  # Without its compiler, every cell would blame its own first line.
            raise Unavailable(f"CuPy cannot run a kernel ({one_line(error)}); {_INSTALL}") from error
        super().prepare()

    def version(self) -> str:
        """The distribution is named after its CUDA version: `cupy-cuda13x`."""
        for distribution in importlib.metadata.distributions():
            if (distribution.name or "").replace("_", "-").startswith("cupy-cuda"):
                return distribution.version
        return super().version()

    def settings(self) -> dict[str, Any]:
        runtime = self.cupy.cuda.runtime
        return {
            **super().settings(),
            "device": runtime.getDeviceProperties(runtime.getDevice())["name"].decode(),
            "cuda": runtime.runtimeGetVersion(),
            "tf32": os.environ.get("CUPY_TF32", "0") not in ("", "0"),
        }

    def port_text(self, bench: Benchmark, name: str, data: dict[str, Any]) -> str:
        from npbench.frameworks.array_module import port_text  # Late: the parent lists a class's ports.

        try:
            module = self.cupy and self.array_module
        except Unavailable:  # Then nothing can say which of NumPy's functions it lacks.
            module = None
        return port_text(self.info, module, bench, data)

    def copy_func(self) -> Callable[[Any], Any]:
        return self.cupy.array

    def synchronize(self, *values: Any) -> None:
        # The whole device, so that work which a port puts on streams of its own is counted too.
        self.cupy.cuda.runtime.deviceSynchronize()
