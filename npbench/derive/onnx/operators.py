"""ONNX's own operators, for written ports: `op.Conv(x, weights, pads=[1, 1, 1, 1])`."""

from dataclasses import dataclass
from typing import Any

from npbench.derive.onnx.graph import OPSET, emit
from npbench.derive.onnx.tensor import Tensor, tensor
from npbench.errors import Unsupported


@dataclass(frozen=True)
class Operator:
    """Takes the operator's inputs by position and its attributes by name, and gives its first output."""

    name: str

    def __call__(self, *inputs: Any, **attributes: Any) -> Any:
        from onnx import defs, helper, numpy_helper, shape_inference

        tensors = {f"x{k}": tensor(x) for k, x in enumerate(inputs) if x is not None}
        if any(x.imaginary for x in tensors.values()):
            raise Unsupported(f"op.{self.name} takes no complex numbers")
        names = ["" if x is None else f"x{k}" for k, x in enumerate(inputs)]
        types = {
            name: helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in tensors.items()
        }
        data = {
            name: numpy_helper.from_array(x.value.data)
            for name, x in tensors.items()
            if x.value.data is not None
        }
        node = helper.make_node(self.name, names, ["y"], **attributes)
        result = shape_inference.infer_node_outputs(defs.get_schema(self.name, OPSET), node, types, data)[
            "y"
        ].tensor_type
        if not result.HasField("shape"):
            raise Unsupported(f"the rank of op.{self.name}'s result is not known before the graph runs")
        shape = tuple(dim.dim_value if dim.HasField("dim_value") else None for dim in result.shape.dim)
        values = [tensors[name].value if name else None for name in names]
        return Tensor(
            emit(self.name, values, helper.tensor_dtype_to_np_dtype(result.elem_type), shape, **attributes)
        )


class _Operators:
    def __getattr__(self, name: str) -> Operator:
        if not name[0].isupper():
            raise AttributeError(name)
        return Operator(name)


op = _Operators()
