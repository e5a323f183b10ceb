"""The module that a descriptor's `array_module` names: its arrays, how to wait for them, and its ports."""

import functools
import numbers
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from npbench.derive import source
from npbench.derive.array_module import quirks
from npbench.derive.array_module.guards import Guards, numpy_names
from npbench.derive.program import Program
from npbench.errors import Unavailable, Unsupported
from npbench.frameworks.packages import require
from npbench.records import Kernel
from npbench.suites.benchmark import Benchmark

_DEVICE_WAITS = ("synchronize", "cuda.runtime.deviceSynchronize", "cuda.synchronize")
_WIDE_TYPES = {"np.float64", "np.double", "np.complex128", "np.int64"}
_PLAIN = (numbers.Number, np.generic, str, bytes, slice, range, type, np.dtype, type(None))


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
        for value in _leaves(values):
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

    def derive(self, bench: Benchmark, data: dict[str, Any]) -> Kernel:
        program = source.read(bench.reference())
        arguments = {name: data[name] for name in bench.info["input_args"]}
        found = quirks.observe(self.copy, self.copy_back)
        self._check_names(program, arguments)
        self._check_precision(program, arguments)

        def scalar(value: Any) -> Any:
            foreign = isinstance(value, np.generic) and not found.takes_numpy_scalars
            return self.copy(np.asarray(value)) if foreign else value

        constants = {name: self._constant(name, value, scalar) for name, value in program.constants.items()}
        guards = Guards(program, self.name, self.module, self.array_type, found)
        guards.insert()
        for name in bench.info["output_args"]:
            if not found.shares_writes or arguments[name].ndim == 0:
                raise program.refusal(
                    guards.first_write(name), f"{self.name} cannot update the argument {name} in place"
                )
        kernel = program.execute(np=self.module, **constants, **guards.names())[program.entry]
        if any(scalar(value) is not value for value in arguments.values()):
            return self._off_the_host(lambda *values: kernel(*map(scalar, values)))
        return self._off_the_host(kernel)

    def _check_names(self, program: Program, arguments: dict[str, Any]) -> None:
        """Refuse a kernel that the library cannot run, or would have no part in."""
        used = list(numpy_names(program))
        for name, node in used:
            if self.find(name.removeprefix("np.")) is None and name != "np.newaxis":
                raise program.refusal(node, f"{self.name} has no {name.removeprefix('np.')}")
        for name, value in arguments.items():
            if not (isinstance(value, np.ndarray) or all(isinstance(x, _PLAIN) for x in _leaves(value))):
                raise Unsupported(
                    f"the argument {name} is a {type(value).__name__} whose content would stay with NumPy; "
                    "pass each array as an argument of its own"
                )
        values = _leaves([arguments, program.constants])
        calls = (callable(self.find(name.removeprefix("np."))) for name, _ in used)
        if not (any(isinstance(value, np.ndarray) for value in values) or any(calls)):
            raise Unsupported(f"{program.entry} uses no arrays, so {self.name} would have nothing to do")

    def _check_precision(self, program: Program, arguments: dict[str, Any]) -> None:
        fix = 'if it has a 64-bit mode, turn that on in the descriptor\'s "env" (JAX: JAX_ENABLE_X64=1)'
        arrays = [value for value in _leaves([arguments, program.constants]) if isinstance(value, np.ndarray)]
        for dtype in sorted({array.dtype for array in arrays}, key=str):
            if not self.keeps(dtype):
                raise Unsupported(f"{self.name} narrows {dtype} arrays; {fix}")
        if self.keeps(np.float64):
            return
        for name, node in numpy_names(program):
            if name in _WIDE_TYPES:
                raise program.refusal(node, f"{self.name} narrows {name}; {fix}")
        if not any(array.dtype.kind in "fc" for array in arrays):
            raise Unsupported(f"{self.name} narrows NumPy's default types; {fix}")

    def _constant(self, name: str, value: Any, scalar: Callable[[Any], Any]) -> Any:
        if isinstance(value, np.ndarray):
            return self.copy(value)
        if type(value) in (tuple, list):
            return type(value)(self._constant(name, item, scalar) for item in value)
        if type(value) is dict:
            return {key: self._constant(name, item, scalar) for key, item in value.items()}
        if not all(isinstance(leaf, _PLAIN) for leaf in _leaves(value)):
            raise Unsupported(f"the constant {name} is a {type(value).__name__}, which would stay with NumPy")
        return scalar(value)

    def _off_the_host(self, kernel: Kernel) -> Kernel:
        """`kernel`, refused if the library hands the work back to NumPy."""
        if issubclass(self.array_type, np.ndarray):
            return kernel

        def checked(*values: Any) -> Any:
            result = kernel(*values)
            for value in result if isinstance(result, tuple | list) else (result,):
                if isinstance(value, np.ndarray):
                    raise Unsupported(f"the result is NumPy's array, so {self.name} did not compute it")
            return result

        return checked


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, tuple | list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    else:
        yield value
