"""The `eager` variant: the reference itself, with tensors for its arrays and torch behind its `np`."""

import ast
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch

from npbench.derive.program import Program
from npbench.derive.torch.dtypes import TO_TORCH
from npbench.derive.torch.namespace import NUMPY, SCALAR_TYPES
from npbench.derive.torch.values import DEVICE, NUMBERS, Array, Value
from npbench.records import Kernel

_PLAIN = (*NUMBERS, str, bytes, range, slice, type, np.dtype, type(None), type(...))
_INSPECTING = {"isinstance", "type", "hasattr", "getattr", "eval", "exec"}


def derive(program: Program, arguments: Sequence[Any], device: str) -> Kernel:
    """A function of tensors that does what `program` does to `arguments`, the host inputs in call order."""
    entry = program.functions[program.entry]
    held = [*arguments, *program.constants.values()]
    for value in leaves(held):
        if type(value) is np.ndarray and value.dtype not in TO_TORCH:
            raise program.refusal(entry, f"torch has no tensors of {value.dtype}")
        if not (type(value) is np.ndarray or isinstance(value, _PLAIN)):
            raise program.refusal(entry, f"a {type(value).__name__} cannot be given to torch")
    if device != "cpu" and has_nested_arrays(arguments):
        raise program.refusal(entry, "arrays inside a list or dict would reach the device inside the clock")
    rewriter = _Rewriter(program)
    for definition in program.functions.values():
        rewriter.visit(definition)
    if not rewriter.calls_numpy and not any(isinstance(value, np.ndarray) for value in leaves(held)):
        raise program.refusal(entry, "there is no array here, so torch would have nothing to do")

    def to_array(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return Array(torch.from_numpy(value).to(device))
        return Array(value) if isinstance(value, torch.Tensor) else value

    def own_array(value: Any) -> Any:
        return to_array(value.copy("K")) if isinstance(value, np.ndarray) else value

    function = program.execute(np=NUMPY, **each_leaf(own_array, program.constants))[program.entry]

    def kernel(*inputs: Any) -> Any:
        DEVICE.set(device)
        result = function(*each_leaf(to_array, inputs))
        return each_leaf(lambda value: value.tensor if isinstance(value, Value) else value, result)

    return kernel


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, list | tuple | dict | set | frozenset):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    else:
        yield value


def each_leaf(change: Callable[[Any], Any], value: Any) -> Any:
    """Nested lists, tuples and dicts with `change` applied to what they hold."""
    if isinstance(value, dict):
        return {key: each_leaf(change, item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return getattr(value, "_make", type(value))([each_leaf(change, item) for item in value])
    return change(value)


def has_nested_arrays(arguments: Sequence[Any]) -> bool:
    others = [argument for argument in arguments if not isinstance(argument, np.ndarray)]
    return any(isinstance(value, np.ndarray) for value in leaves(others))


class _Rewriter(ast.NodeTransformer):
    """Refuses what cannot run on tensors, before anything runs, and redirects calls to scalar types."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.calls_numpy = False
        self.returning = False

    def visit_Return(self, node: ast.Return) -> ast.AST:
        self.returning = True
        self.generic_visit(node)
        self.returning = False
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        root, _, path = ast.unparse(node).partition(".")
        if root != "np" or not all(part.isidentifier() for part in path.split(".")):
            return self.generic_visit(node)
        try:
            operator.attrgetter(path)(NUMPY)
        except AttributeError:
            raise self.program.refusal(node, f"np.{path} has no counterpart on tensors") from None
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        name = ast.unparse(node.func)
        if name.endswith(".tolist") and not self.returning:
            raise self.program.refusal(node, "tolist() would leave the work to Python's lists")
        if name in _INSPECTING:
            raise self.program.refusal(node, f"{name}() would see tensors in place of NumPy's types")
        if (name.startswith("np.") and name[3:] in SCALAR_TYPES) or name.endswith(".dtype.type"):
            convert = ast.Attribute(ast.Name("np", ast.Load()), "convert", ast.Load())
            node.func, node.args = ast.copy_location(convert, node), [node.func, *node.args]
        elif name.startswith("np."):
            self.calls_numpy = True
        return node

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.AST:
        raise self.program.refusal(node, "torch does not raise the exceptions that NumPy raises")
