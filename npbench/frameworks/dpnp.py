"""dpnp: NumPy's interface on SYCL, here on the CPU."""

import ctypes
import functools
import os
import sys
from pathlib import Path
from typing import Any

from npbench import cache
from npbench.errors import Unavailable, one_line
from npbench.frameworks.known_module import KnownModuleFramework
from npbench.frameworks.packages import require

_INSTALL = "run `npbench doctor --install dpnp`"
_DEVICE = {"OCL_ICD_FILENAMES": "libintelocl.so", "ONEAPI_DEVICE_SELECTOR": "opencl:cpu"}
# pip puts Intel's OpenCL and what it needs in the environment's `lib`, where the loader does not look.
_LIBRARIES = ("libintlc.so.5", "libsvml.so", "libirng.so", "libimf.so", "libOpenCL.so.1")


class DpnpCpuFramework(KnownModuleFramework):
    """Derives every port by putting `dpnp` in NumPy's place."""

    module = distribution = "dpnp"
    variables = _DEVICE | {"LD_LIBRARY_PATH": "$VIRTUAL_ENV/lib"}

    @functools.cached_property
    def runtime(self) -> Any:
        """The queue that dpnp gives all work to. These variables are read on import."""
        os.environ |= _DEVICE | {
            "OCL_ICD_FILENAMES": str(Path(sys.prefix, "lib", "libintelocl.so")),
            "DPCPP_CPU_NUM_CUS": str(self.threads),
            "DPNP_RAISE_EXCEPION_ON_NUMPY_FALLBACK": "1",  # as dpnp spells it
            # All cells share the folder, so it cannot tell whether one starts warm.
            "SYCL_CACHE_DIR": str(cache.folder("dpnp", self.version(), compiled=False)),
            "SYCL_CACHE_PERSISTENT": "1",
        }
        for path in filter(Path.exists, (Path(sys.prefix, "lib", name) for name in _LIBRARIES)):
            ctypes.CDLL(str(path))
        dpnp = require("dpnp", _INSTALL)
        try:
            return dpnp.empty(1, device="cpu").sycl_queue
        except Exception as error:
            raise Unavailable(f"dpnp finds no CPU device ({one_line(error, 120)}); {_INSTALL}") from error

    def settings(self) -> dict[str, Any]:
        device = self.runtime.sycl_device
        return super().settings() | {
            "device": device.name.strip(),
            "driver": device.driver_version,
            "threads": device.max_compute_units,
        }

    def synchronize(self, *values: Any) -> None:
        self.runtime.wait()
