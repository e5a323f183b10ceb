"""A whole reference as a DaCe program, and the function that calls its build as the reference is called."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from npbench.derive.dace.evaluator import Evaluation
from npbench.derive.dace.index import Index
from npbench.derive.dace.memlets import Buffer
from npbench.derive.dace.values import NUMBERS, Array, Layout, List, allocate, as_array, fill
from npbench.derive.dace.writer import TooLarge, Writer
from npbench.derive.program import Program
from npbench.errors import Unsupported

Reader = Callable[[dict[str, Any]], Any]  # makes a result from the arrays of a finished call


@dataclass
class Translation:
    text: str
    parameters: list[Buffer]
    arguments: dict[str, str]  # the program's name for each argument that is not built into it
    fixed: dict[str, Any]
    read: Reader
    traps: list[str]
    status: str

    def constants(self, arrays: ModuleType) -> dict[str, Any]:
        held = [buffer for buffer in self.parameters if buffer.role == "constant"]
        return {buffer.name: arrays.array(buffer.content, order="C") for buffer in held}

    def bind(self, values: Mapping[str, Any], arrays: ModuleType) -> dict[str, Any]:
        """What the program takes, apart from constants, in a call of the reference with `values`."""
        for name, value in self.fixed.items():
            if values[name] is not value and values[name] != value:
                raise ValueError(f"the program was derived for {name} = {value}; load it again")
        bound = {own: values[name] for name, own in self.arguments.items()}
        for buffer in self.parameters:
            if buffer.role == "result":
                make = arrays.zeros if buffer.name == self.status else arrays.empty
                bound[buffer.name] = make(buffer.shape, buffer.dtype)
        return bound

    def finish(self, bound: dict[str, Any]) -> Any:
        if self.status in bound and (trap := int(bound[self.status])):
            raise Unsupported(self.traps[trap - 1])
        return self.read(bound)


def translate(program: Program, values: Mapping[str, Any], gpu: bool = False) -> Translation:
    """Translate for these shapes and integers. Floats stay arguments too, unless a shape depends on one."""
    arrays = [value for value in values.values() if isinstance(value, np.ndarray)]
    if any(np.may_share_memory(a, b) for n, a in enumerate(arrays) for b in arrays[:n]):
        raise Unsupported("two arguments share memory, and DaCe assumes that none do")
    try:
        return _translate(program, values, gpu, (float, complex, np.inexact))
    except Unsupported:
        return _translate(program, values, gpu, ())


def _translate(
    program: Program, values: Mapping[str, Any], gpu: bool, variable: tuple[type, ...]
) -> Translation:
    w = Writer(gpu)
    evaluation = Evaluation(program, w)
    evaluation.line = program.functions[program.entry].lineno
    given, arguments, fixed = {}, {}, {}
    try:
        for name, value in values.items():
            if isinstance(value, variable) or (isinstance(value, np.ndarray) and value.ndim):
                sample = np.asarray(value)
                buffer = w.buffer(sample.shape, sample.dtype, name, "argument")
                layout = Layout.CONTIGUOUS if sample.flags.c_contiguous else Layout.UNKNOWN
                weak = not isinstance(value, np.ndarray | np.generic)
                given[name] = Array(sample.shape, sample.dtype, buffer=buffer, weak=weak, layout=layout)
                arguments[name] = buffer.name
            elif _is_plain(value):
                given[name] = fixed[name] = value
            else:
                raise Unsupported(
                    f"the argument {name} is a {type(value).__name__}, not an array or a number"
                )
        result = evaluation.call(evaluation.module.names[program.entry], **given)
        w.aliases.check(set(arguments.values()))
        read = _reader(w, result)
    except (Unsupported, TooLarge) as error:
        raise program.refusal(getattr(error, "line", evaluation.line), str(error)) from error
    parameters = [buffer for buffer in w.buffers.values() if buffer.role != "local"]
    if not w.traps:
        parameters.remove(w.status)
    text = w.render()
    return Translation(text, parameters, arguments, fixed, read, w.traps, w.status.name)


def _is_plain(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_plain, value))
    return value is None or isinstance(value, (str, type, np.dtype, *NUMBERS))


def _reader(w: Writer, value: Any) -> Reader:
    if isinstance(value, List):
        if isinstance(value.items, Array):
            rows = _reader(w, value.items)
            return lambda bound: list(rows(bound))
        parts = _reader(w, tuple(value.items))
        return lambda bound: list(parts(bound))
    if isinstance(value, tuple):
        readers = [_reader(w, item) for item in value]
        return lambda bound: tuple(reader(bound) for reader in readers)
    if not isinstance(value, Array | Index):
        if not _is_plain(value):
            raise Unsupported("only arrays, numbers, and tuples and lists of them can be returned")
        return lambda _: value
    array = as_array(w, value)
    buffer = array.buffer
    whole = buffer is not None and array.locate is tuple and array.shape == buffer.shape != ()
    if buffer is not None and whole and buffer.role != "constant":
        w.aliases.check({buffer.name})
    else:
        copy = allocate(w, array.shape, array.dtype, "result")
        buffer = copy.buffer
        assert buffer is not None
        buffer.role = "result"
        fill(w, copy, array)
    buffer.role = "argument" if buffer.role == "argument" else "result"
    name, sizes = buffer.name, [_reader(w, size) for size in array.shape]
    if not array.shape:
        return (lambda bound: bound[name].item()) if array.weak else lambda bound: bound[name][()]
    if array.shape == buffer.shape:
        return lambda bound: bound[name]
    return lambda bound: bound[name][tuple(slice(size(bound)) for size in sizes)]
