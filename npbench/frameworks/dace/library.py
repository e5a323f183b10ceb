"""Calling a built program through the C interface that DaCe generates for it.

DaCe's own wrapper takes seconds to import and tens of microseconds a call, more than some kernels do.
"""

import ctypes
import json
import math
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, Self

import numpy as np

from npbench import files

INTERFACE = "interface.json"
LIBRARY = "program.so"

# What SymPy and DaCe print in a size.
_FUNCTIONS = {
    "floor": math.floor,
    "ceiling": math.ceil,
    "Min": min,
    "Max": max,
    "Mod": lambda a, b: a % b,
    "ipow": pow,
    "int_floor": lambda a, b: a // b,
    "int_ceil": lambda a, b: -(-a // b),
}


@dataclass(frozen=True)
class Parameter:
    """One argument of the C function. Sizes and strides are expressions in the program's symbols."""

    name: str
    dtype: str
    shape: list[str] | None = None  # None for a scalar
    strides: list[str] | None = None


@dataclass(frozen=True)
class Interface:
    """The signature of a built program."""

    name: str
    parameters: list[Parameter]
    symbols: list[str]
    results: list[str]
    #: The program's own parameters, in its order.
    arguments: list[str]

    def save(self, folder: Path) -> None:
        files.write(folder / INTERFACE, json.dumps(asdict(self)))

    @classmethod
    def load(cls, folder: Path) -> Self:
        fields = json.loads((folder / INTERFACE).read_text(encoding="utf-8"))
        return cls(**fields | {"parameters": [Parameter(**entry) for entry in fields["parameters"]]})

    def sizes(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Every symbol's value: given by name, or else solved from the shapes of the arrays.

        Besides `symbols`, which the code takes, there are those that only a declared shape mentions.
        """
        shapes = (size for parameter in self.parameters for size in parameter.shape or ())
        names = {*self.symbols, *(name for size in shapes for name in _symbols(size))}
        known = {name: values[name] for name in names if name in values}
        equations = [
            (size, actual)
            for parameter in self.parameters
            if parameter.shape and parameter.name in values
            for size, actual in zip(parameter.shape, np.shape(values[parameter.name]), strict=False)
        ]
        for size, actual in equations * len(names):
            unknown = _symbols(size) - known.keys()
            if len(unknown) == 1:
                name = unknown.pop()
                at_0, at_1 = (_evaluate(size, known | {name: value}) for value in (0, 1))
                if at_0 != at_1:
                    known[name] = (actual - at_0) // (at_1 - at_0)
        if missing := [name for name in self.symbols if name not in known]:
            raise TypeError(f"no argument or shape gives the symbol {missing[0]}; name it after an argument")
        return known


class Compiled:
    """A built program, set up for the sizes in `values`. Takes the arguments `names`, by position or keyword.

    Without `names` it takes the program's own, and `values` need hold only the symbols.
    `arrays` is NumPy or CuPy. Results are fresh on every call; one declared with a single element is a scalar.
    """

    def __init__(
        self, folder: Path, names: Sequence[str] | None, values: Mapping[str, Any], arrays: ModuleType = np
    ) -> None:
        interface = Interface.load(folder)
        self.library = ctypes.CDLL(str(folder / LIBRARY))
        self.names = tuple(interface.arguments if names is None else names)
        self.arrays = arrays
        self.known = interface.sizes(values)
        self.sizes = {name: self.known[name] for name in interface.symbols}
        self.results: dict[str, Any] = dict.fromkeys(interface.results)
        self.inputs: list[tuple[int, str, tuple[int, ...], np.dtype]] = []
        self.scalars: list[tuple[int, str, Any]] = []
        self.slots: dict[str, int] = {}
        self.template: list[Any] = [None]
        for parameter in interface.parameters:
            self._add(parameter, values)

        initialise = self.library[f"__dace_init_{interface.name}"]
        initialise.restype = ctypes.c_void_p
        state = ctypes.c_void_p(initialise(*(self.template[self.slots[name]] for name in interface.symbols)))
        if not state:
            raise RuntimeError("the DaCe program failed to initialise")
        self.template[0] = state
        weakref.finalize(self, self.library[f"__dace_exit_{interface.name}"], state).atexit = False
        self.run = self.library[f"__program_{interface.name}"]
        self.run.restype = None
        self.device_error = getattr(self.library, "__dace_gpu_last_error", None)

    def _add(self, parameter: Parameter, values: Mapping[str, Any]) -> None:
        name, dtype = parameter.name, np.dtype(parameter.dtype)
        slot = self.slots[name] = len(self.template)
        self.template.append(None)
        if name not in {*values, *self.names, *self.results, *self.sizes}:
            raise TypeError(f"the program takes {name}, which is neither an argument nor a parameter")
        if parameter.shape is None:
            convert = _scalar_type(dtype)
            self.template[slot] = convert(self.sizes[name] if name in self.sizes else values.get(name, 0))
            if name in self.names and name not in self.sizes:
                self.scalars.append((slot, name, convert))
            return
        if name in self.results:
            shape = tuple(_evaluate(size, self.known) for size in parameter.shape)
            strides = tuple(_evaluate(step, self.known) * dtype.itemsize for step in parameter.strides or ())
            reach = sum((size - 1) * step for size, step in zip(shape, strides, strict=True))
            if reach >= math.prod(shape) * dtype.itemsize > 0:
                raise TypeError("the program returns an array with gaps; return a copy of it")
            self.results[name] = (shape, dtype, strides, parameter.shape == ["1"])
            return
        if name not in values:
            self.inputs.append(
                (slot, name, tuple(_evaluate(size, self.known) for size in parameter.shape), dtype)
            )
            return
        given = values[name]
        shape = given.shape  # Any will do, if the code never sees a symbol of the declared one.
        if all(_symbols(size) <= self.sizes.keys() for size in parameter.shape):
            shape = tuple(_evaluate(size, self.sizes) for size in parameter.shape)
        # Only the size need agree: DaCe would read the same bytes under any shape.
        if given.dtype != dtype or given.size != math.prod(shape):
            raise TypeError(
                f"{name} is {given.dtype}{list(given.shape)}, but is declared {dtype}{list(shape)}"
            )
        self.inputs.append((slot, name, given.shape, dtype))

    def __call__(self, *positional: Any, **given: Any) -> Any:
        given.update(zip(self.names, positional, strict=False))
        arguments = self.template.copy()
        on_host = self.arrays is np
        for name, size in self.sizes.items():
            if given.get(name, size) != size:
                raise ValueError(f"the program was loaded for {name} = {size}; load it again")
        for slot, name, convert in self.scalars:
            arguments[slot] = convert(given[name])
        for slot, name, shape, dtype in self.inputs:
            array = given[name]
            if array.shape != shape or array.dtype != dtype or not array.flags.c_contiguous:
                raise ValueError(f"the program was loaded for a contiguous {dtype}{list(shape)} as {name}")
            arguments[slot] = ctypes.c_void_p(array.ctypes.data if on_host else array.data.ptr)
        results = []
        for name, (shape, dtype, strides, scalar) in self.results.items():
            array = self.arrays.empty(shape, dtype)
            if array.size > 1 and array.strides != strides:  # such as a result that is left transposed
                array = self.arrays.lib.stride_tricks.as_strided(array, shape, strides)
            arguments[self.slots[name]] = ctypes.c_void_p(array.ctypes.data if on_host else array.data.ptr)
            results.append(array.reshape(()) if scalar else array)
        self.run(*arguments)
        if self.device_error is not None and (code := self.device_error(arguments[0])):
            raise RuntimeError(f"the DaCe program ended with CUDA error {code}")
        return tuple(results) if len(results) > 1 else results[0] if results else None


def _symbols(size: str) -> set[str]:
    return set(compile(size, "<size>", "eval").co_names) - _FUNCTIONS.keys()


def _evaluate(size: str, symbols: Mapping[str, Any]) -> int:
    return int(eval(size, _FUNCTIONS | dict(symbols)))


def _scalar_type(dtype: np.dtype) -> Any:
    if dtype.kind != "c":
        return np.ctypeslib.as_ctypes_type(dtype)
    part = np.ctypeslib.as_ctypes_type(np.finfo(dtype).dtype)
    pair = type("Complex", (ctypes.Structure,), {"_fields_": [("real", part), ("imag", part)]})
    return lambda value: pair(value.real, value.imag)
