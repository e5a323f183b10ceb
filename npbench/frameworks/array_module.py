"""The module that a descriptor's `array_module` names: its arrays, how to wait for them, and its ports."""

import functools
import re
import traceback
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from npbench.derive.normal_form import source
from npbench.derive.printers.array_module import habits
from npbench.derive.printers.array_module.guards import Library
from npbench.derive.printers.array_module.port import ModulePort, leaves, used_names
from npbench.errors import Unavailable, Unsupported, one_line
from npbench.frameworks.packages import require
from npbench.records import DROP_IN, Kernel
from npbench.suites.benchmark import Benchmark

_DEVICE_WAITS = ("synchronize", "cuda.runtime.deviceSynchronize", "cuda.synchronize")
_WIDE_TYPES = {"float64", "double", "complex128", "int64"}


class ArrayModule:
    """A library with NumPy's interface."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.module = require(name, "install the package that provides it")
        if not hasattr(self.module, "asarray"):
            raise Unavailable(f'{name} has no asarray; "array_module" must name a module that is like NumPy')
        self._wait_for_device = next(filter(None, map(self.find, _DEVICE_WAITS)), None)

    def find(self, path: str) -> Any:
        """The module's attribute at a dotted path, or None."""
        value: Any = self.module
        for name in path.split("."):
            value = getattr(value, name, None)
        return value

    @functools.cached_property
    def array_type(self) -> type:
        return type(self.copy(np.zeros(2, np.float32)))

    def copy(self, array: Any) -> Any:
        return self.module.asarray(np.copy(array))  # `asarray` alone may share the host's memory.

    def copy_back(self, array: Any) -> Any:
        if not isinstance(array, self.array_type):
            return array
        if hasattr(self.module, "asnumpy"):
            return self.module.asnumpy(array)
        if hasattr(array, "__dlpack__") and not hasattr(array, "__array__"):
            return np.from_dlpack(array)
        return np.asarray(array)

    def synchronize(self, *values: Any) -> None:
        """Wait until the arrays among `values` are computed."""
        if self._wait_for_device is not None:
            self._wait_for_device()
            return
        for value in leaves(values):
            if hasattr(value, "block_until_ready"):
                value.block_until_ready()
            else:  # Free for an eager library on the host, and the one sure way to make a lazy one work.
                self.copy_back(value)

    def keeps(self, dtype: Any) -> bool:
        return self.copy_back(self.copy(np.zeros(2, dtype))).dtype == dtype

    def settings(self) -> dict[str, Any]:
        settings = {"array_module": self.name, "x64": self.keeps(np.float64)}
        if self.name != "numpy" and issubclass(self.array_type, np.ndarray):
            settings["warning"] = (
                f"{self.name} uses NumPy's arrays, so any function that it does not replace would run as plain NumPy"
            )
        return settings

    @functools.cached_property
    def habits(self) -> habits.Habits:
        return habits.KNOWN.get(self.name) or habits.observe(self.copy, self.copy_back, self.find("sqrt"))

    def has(self, path: str) -> bool:
        owner, _, name = path.rpartition(".")
        return hasattr(self.find(owner) if owner else self.module, name)

    def reader(self) -> str:
        """What `copy_back` calls, as a file would name it; `{xp}` is the module."""
        if hasattr(self.module, "asnumpy"):
            return "{xp}.asnumpy"
        by_dlpack = hasattr(self.array_type, "__dlpack__") and not hasattr(self.array_type, "__array__")
        return "np.from_dlpack" if by_dlpack else "np.asarray"

    def watched(self, kernel: Kernel, path: Path, bench: Benchmark, data: dict[str, Any]) -> Kernel:
        """The kernel of a derived file, refused for what only the running library can tell."""
        port = _port(self.name, self, bench, data)
        self._check_precision(port)
        numpys = () if kernel.__name__ == DROP_IN or issubclass(self.array_type, np.ndarray) else np.ndarray

        def checked(*values: Any) -> Any:
            try:
                result = kernel(*values)
            except Exception as error:
                # A device that is full says nothing about what the library can do.
                if isinstance(error, MemoryError) or "out of memory" in str(error).lower():
                    raise
                raise _refusal(error, port, path) from error
            for value in result if isinstance(result, tuple | list) else (result,):
                if isinstance(value, numpys):
                    raise Unsupported(f"the result is NumPy's array, so {self.name} did not compute it")
            return result

        return checked

    def _check_precision(self, port: ModulePort) -> None:
        fix = 'if it has a 64-bit mode, turn that on in the descriptor\'s "env" (JAX: JAX_ENABLE_X64=1)'
        arrays = [
            one for one in leaves([port.arguments, port.program.constants]) if isinstance(one, np.ndarray)
        ]
        for dtype in sorted({array.dtype for array in arrays}, key=str):
            if not self.keeps(dtype):
                raise Unsupported(f"{self.name} narrows {dtype} arrays; {fix}")
        if self.keeps(np.float64):
            return
        for name, place in used_names(port.program):
            if name in _WIDE_TYPES:
                raise place.refusal(f"{self.name} narrows np.{name}; {fix}")
        if not any(array.dtype.kind in "fc" for array in arrays):
            raise Unsupported(f"{self.name} narrows NumPy's default types; {fix}")


def port_text(
    info: Mapping[str, Any],
    module: ArrayModule | None,
    bench: Benchmark,
    data: dict[str, Any],
    reader: str = "{xp}.asnumpy",
) -> str:
    """The file for a descriptor's `array_module`.

    A library whose habits are known need not be installed. `reader` then stands for that of its module.
    """
    port = _port(info["array_module"], module, bench, data)
    convert = (module.reader() if module else reader).format(xp=port.library.alias)
    title = info.get("full_name", info["array_module"])
    return port.text(bench.info["func_name"], title, convert, info.get("env", {}))


def _port(name: str, module: ArrayModule | None, bench: Benchmark, data: dict[str, Any]) -> ModulePort:
    program, names = source.read(bench.reference()), bench.info["input_args"]
    words = re.findall(r"\w+", " ".join(text.code for text in program.texts.values()))
    alias = "cp" if name == "cupy" else "xp"
    while alias in words:
        alias += "_"
    if module is None:
        library = Library(name, alias, habits.KNOWN[name], lambda path: True)
    else:
        library = Library(name, alias, module.habits, module.has)
    updates = [names.index(one) for one in bench.info["output_args"]]
    return ModulePort(program, library, [data[one] for one in names], updates)


def _refusal(error: Exception, port: ModulePort, path: Path) -> Unsupported:
    """At the user's line behind the innermost line of the file."""
    cause = str(error) if type(error) is NotImplementedError and str(error) else one_line(error)
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if Path(frame.f_code.co_filename).name == path.name:
            if place := port.place(path.read_text(encoding="utf-8"), line):
                return place.refusal(cause)
    return Unsupported(cause)
