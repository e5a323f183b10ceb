"""From a program in normal form and the types of its arguments to an ONNX model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from npbench.derive.onnx import graph
from npbench.derive.onnx.export import export, scopes
from npbench.derive.onnx.graph import Dynamic, Node, Value
from npbench.derive.onnx.library.arranging import stack
from npbench.derive.onnx.memory import Array, Buffer, List, Stack, Undefined
from npbench.derive.onnx.statements import Interpreter
from npbench.derive.onnx.tensor import NUMBERS, Tensor, real_type, tensor
from npbench.derive.program import Program
from npbench.errors import Unsupported

_MOST_NODES = 20_000


@dataclass(frozen=True)
class Output:
    """Where a result is among the model's outputs. A complex one has a last axis for its two parts."""

    position: int
    dtype: np.dtype


@dataclass(frozen=True)
class Translation:
    model: Any
    nodes: dict[str, Node]
    #: The arguments that are the model's inputs, in its order. It holds all others as constants.
    inputs: list[str]
    #: What the port returns, with an `Output` for each array or number.
    result: Any
    #: Whether the graph has float32 arrays and no float64 ones.
    single_precision: bool


def translate(program: Program, arguments: Mapping[str, Any], updated: Sequence[str]) -> Translation:
    """A model that returns the kernel's results and then the `updated` arrays.

    Integers are constants, since shapes depend on them. Floats are inputs, unless the kernel needs them early too.
    """
    arrays = [name for name, value in arguments.items() if isinstance(value, np.ndarray)]
    floats = [name for name, value in arguments.items() if isinstance(value, float | complex | np.inexact)]
    if floats:
        try:
            return _translate(program, arguments, arrays + floats, updated)
        except Dynamic:
            pass
    return _translate(program, arguments, arrays, updated)


def _translate(
    program: Program, arguments: Mapping[str, Any], inputs: list[str], updated: Sequence[str]
) -> Translation:
    entry = program.functions[program.entry]
    with graph.building() as main:
        graph.builder().line = entry.lineno
        interpreter = Interpreter(program)
        heap = interpreter.heap
        with interpreter.at(entry):
            values = {name: _input(interpreter, main, name, arguments[name]) for name in inputs}
            for name in arguments.keys() - values.keys():
                _refuse_hidden_arrays(name, arguments[name])
                values[name] = heap.adopt(arguments[name], name)
            # A descriptor's names need not be the function's, so only keyword-only arguments go by name.
            keywords = {arg.arg: values[arg.arg] for arg in entry.args.kwonlyargs if arg.arg in values}
            positional = [values[name] for name in arguments if name not in keywords]
            returned = interpreter.invoke(interpreter.locals[program.entry], positional, keywords)
            arrays = tuple(values[name] for name in updated)
            results = returned if isinstance(returned, tuple) else () if returned is None else (returned,)
            result = _outputs(interpreter, main, results + arrays if arrays else returned)
            if (checks := heap.read(interpreter.checks)).known is None or not main.outputs:
                main.outputs.append(checks.value)
    model, nodes = export(main)
    if len(nodes) > _MOST_NODES:
        raise program.refusal(entry, f"this unrolls into {len(nodes)} nodes")
    if not main.inputs and all(node.op == "Identity" for node in nodes.values()):
        raise program.refusal(
            entry, "the result follows from integers alone, so the graph would be a constant"
        )
    values_made = [value for scope in scopes(main) for node in scope.nodes for value in node.outputs]
    types = {value.dtype.name for value in main.inputs + values_made if value.shape}
    return Translation(model, nodes, inputs, result, "float32" in types and "float64" not in types)


def _input(interpreter: Interpreter, main: graph.Scope, name: str, given: Any) -> Any:
    array = np.asarray(given)
    paired = array.dtype.kind == "c"
    main.inputs.append(Value(real_type(array.dtype), array.shape + (2,) * paired))
    x = Tensor(main.inputs[-1])
    x = Tensor(x[..., 0].value, x[..., 1].value) if paired else x
    if not isinstance(given, np.ndarray):
        return replace(x, weak=not isinstance(given, np.generic))
    ordered = given.flags.c_contiguous
    return Array(interpreter.heap.allocate(x, Buffer(owner=name)), (), ordered, ordered)


def _refuse_hidden_arrays(name: str, value: Any) -> None:
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            _refuse_hidden_arrays(name, item)
    elif not (value is None or isinstance(value, (*NUMBERS, str, np.dtype, type))):
        raise Unsupported(f"{name} holds a {type(value).__name__}; pass each array as an argument of its own")


def _outputs(interpreter: Interpreter, main: graph.Scope, value: Any) -> Any:
    if isinstance(value, Undefined):
        raise Dynamic(value.reason)
    if isinstance(value, List):
        value = interpreter.heap.content(value)
    if isinstance(value, Stack):
        if value.rows.ndim > 1:
            raise Unsupported("this returns a list of arrays that grows at run time; stack them into one")
        value = value.rows
    if isinstance(value, tuple | list):
        return type(value)(_outputs(interpreter, main, item) for item in value)
    if isinstance(value, dict):
        return {key: _outputs(interpreter, main, item) for key, item in value.items()}
    if value is None or isinstance(value, str):
        return value
    x = tensor(interpreter.heap.lower(value))
    output = stack([x.real, x.imag], -1).value if x.imaginary else x.value
    if output not in main.outputs:
        main.outputs.append(output)
    return Output(main.outputs.index(output), x.dtype)
