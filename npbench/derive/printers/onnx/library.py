"""The NumPy functions that a port has in a better form than their recipes, and ONNX's operators in written ports."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from npbench.derive.core import nodes as n
from npbench.derive.printers.onnx.arithmetic import with_kernels
from npbench.derive.printers.onnx.arrays import Arrays, listed
from npbench.derive.printers.python import call


@dataclass(frozen=True)
class Operator(n.Expr):
    """The first output of one of ONNX's operators. An input may be None, and an attribute is a plain value."""

    name: str
    inputs: tuple[Any, ...]
    attributes: tuple[tuple[str, Any], ...]


def has(name: str, arguments: Mapping[str, Any]) -> bool:
    if name in ("concatenate", "stack"):
        parts = arguments["arrays"]
        are_arrays = isinstance(parts, tuple) and all(isinstance(part, n.Expr) for part in parts)
        return are_arrays and isinstance(arguments.get("axis", n.Const), n.Const | type)
    return name == "linalg.cholesky" and list(arguments) == ["a"] and getattr(arguments["a"], "ndim", 0) == 2


class Library(Arrays):
    def print_Library(self, node: n.Library) -> str:
        arguments = dict(node.arguments)
        if node.name == "linalg.cholesky":
            wide = with_kernels(node.dtype)
            return self.converted(call("cholesky", self.typed(arguments["a"], wide)), wide, node.dtype)
        axis = arguments["axis"].value if "axis" in arguments else 0
        parts = [self.typed(part, node.dtype) for part in arguments["arrays"]]
        if node.name == "stack":
            return call("stack", listed(parts), axis=axis or None)
        return call("op.Concat", *parts, axis=axis)

    def print_Operator(self, node: Operator) -> str:
        inputs = ["None" if one is None else self.operator_input(one) for one in node.inputs]
        return call(f"op.{node.name}", *inputs, **{name: repr(value) for name, value in node.attributes})

    def operator_input(self, given: n.Expr | tuple[int, ...]) -> str:
        return listed(given) if isinstance(given, tuple) else self.typed(given, given.dtype)
