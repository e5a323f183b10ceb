"""ONNX's own operators, for written ports: `op.Conv(x, weights, pads=[1, 1, 1, 1])`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from npbench.derive.core import nodes as n
from npbench.derive.core.sizes import Size
from npbench.derive.printers.onnx import library
from npbench.derive.reader.values import Special

if TYPE_CHECKING:
    from npbench.derive.reader.reader import Reader

_OPSET = 18  # that of a port's graph


@dataclass(frozen=True)
class Operator(Special):
    """Takes the operator's inputs by position and its attributes by name, and gives its first output."""

    name: str

    def __call__(self, *inputs: Any, **attributes: Any) -> Any:
        raise TypeError(
            f"op.{self.name} stands for a node of a graph and cannot run; use it in a port for ONNX Runtime"
        )

    def read_call(self, reader: "Reader", args: list[Any], keywords: dict[str, Any]) -> n.Expr:
        from onnx import checker, defs, helper, numpy_helper, shape_inference

        if not defs.has(self.name, _OPSET):
            raise reader.refusal(f"ONNX has no operator {self.name} in opset {_OPSET}")
        inputs = tuple(_input(reader, arg) for arg in args)
        attributes = {name: reader.plain(value) for name, value in keywords.items()}
        given = {f"x{k}": one for k, one in enumerate(inputs) if one is not None}
        types = {name: self._type(reader, one) for name, one in given.items()}
        data = {
            name: numpy_helper.from_array(value)
            for name, one in given.items()
            if (value := _value(reader, one)) is not None
        }
        names = ["" if one is None else f"x{k}" for k, one in enumerate(inputs)]
        try:
            node = helper.make_node(self.name, names, ["y"], **attributes)
            found = shape_inference.infer_node_outputs(defs.get_schema(self.name, _OPSET), node, types, data)
        except (TypeError, ValueError, checker.ValidationError, shape_inference.InferenceError) as error:
            raise reader.refusal(f"op.{self.name} does not take these arguments: {error}") from None
        result = found["y"].tensor_type
        if not (result.HasField("shape") and all(axis.HasField("dim_value") for axis in result.shape.dim)):
            raise reader.refusal(
                f"the shape of op.{self.name}'s result depends on the data; write it in NumPy"
            )
        shape = tuple(Size.of(axis.dim_value) for axis in result.shape.dim)
        kind = n.Type(np.dtype(helper.tensor_dtype_to_np_dtype(result.elem_type)), shape)
        return library.Operator(self.name, inputs, tuple(attributes.items()), type=kind)

    def _type(self, reader: "Reader", given: n.Expr | tuple[int, ...]) -> Any:
        from onnx import TensorProto, helper

        if isinstance(given, tuple):
            return helper.make_tensor_type_proto(TensorProto.INT64, [len(given)])
        if given.dtype.kind == "c":
            raise reader.refusal(f"op.{self.name} takes no complex numbers; pass their parts")
        lengths = [reader.sizes.pinned(size) for size in given.shape]
        return helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(given.dtype), lengths)


def _input(reader: "Reader", given: Any) -> n.Expr | tuple[int, ...] | None:
    """A list of integers, such as a shape or some axes, must be known before the graph runs."""
    if given is None:
        return None
    operand = reader.operand(given)
    is_list = isinstance(given, list | tuple) and operand.ndim == 1 and operand.dtype == np.int64
    return tuple(map(int, reader.plain(given))) if is_list else operand


def _value(reader: "Reader", given: n.Expr | tuple[int, ...]) -> np.ndarray | None:
    if isinstance(given, tuple):
        return np.array(given, np.int64)
    if isinstance(given, n.Const):
        return np.array(given.value, given.dtype)
    return reader.constants.get(given.name) if isinstance(given, n.Var) else None


class _Operators:
    def __getattr__(self, name: str) -> Operator:
        if not name[0].isupper():
            raise AttributeError(name)
        return Operator(name)


op = _Operators()
