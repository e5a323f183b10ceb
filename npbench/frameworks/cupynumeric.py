"""cuPyNumeric: NumPy's interface on the task runtime Legate, here on the CPU."""

import functools
import os
import warnings
from collections.abc import Callable
from typing import Any

from npbench.errors import Unavailable
from npbench.frameworks.known_module import KnownModuleFramework
from npbench.frameworks.packages import require

_INSTALL = "run `npbench doctor --install cupynumeric`"
_NO_DRIVER = (
    "cuPyNumeric's wheel needs NVIDIA's libcuda.so.1 even on a CPU; without a driver, "
    "install conda-forge's cuda-compat-impl and add its folder to LD_LIBRARY_PATH"
)


class CupynumericFramework(KnownModuleFramework):
    """Derives every port by putting `cupynumeric` in NumPy's place."""

    module = "cupynumeric"
    distribution = "nvidia-cupynumeric"
    reader = "np.array"

    @functools.cached_property
    def runtime(self) -> Any:
        """Legate starts on import, and would take every core and GPU. Of two equal options the later counts."""
        given = os.environ.get("LEGATE_CONFIG", "")
        os.environ["LEGATE_CONFIG"] = f"{given} --cpus {self.threads} --omps 0 --gpus 0".strip()
        os.environ["CUPYNUMERIC_WARN"] = "1"
        warnings.filterwarnings("error", ".*falling back to canonical numpy")
        try:
            require("cupynumeric", _INSTALL)
        except Unavailable as error:
            if "libcuda.so" in str(error):
                raise Unavailable(_NO_DRIVER) from error
            raise
        return require("legate.core", _INSTALL).get_legate_runtime()

    def settings(self) -> dict[str, Any]:
        own = {"threads": len(self.runtime.machine), "legate_config": os.environ["LEGATE_CONFIG"]}
        return super().settings() | own

    def copy_func(self) -> Callable[[Any], Any]:
        # Its `asarray` only attaches the host's memory, and leaves the copy to the first task that reads it.
        return require("cupynumeric", _INSTALL).array

    def synchronize(self, *values: Any) -> None:
        self.runtime.issue_execution_fence(block=True)
