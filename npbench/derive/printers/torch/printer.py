"""A lowered program as torch code. A number on the host is printed as the base class prints it, with NumPy."""

import math
import re
from collections.abc import Container, Sequence
from typing import Any

import numpy as np

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.lowerings.arrays import nodes as a
from npbench.derive.printers import host, port_file
from npbench.derive.printers.python import ATOM, call, tuple_of, within
from npbench.derive.printers.torch import library
from npbench.derive.printers.torch.support import SUPPORT

_DTYPES = (
    "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64 complex64 complex128"
)
_PYTHON_TYPES = {"b": "bool", "i": "int", "u": "int", "f": "float", "c": "complex"}
_UNORDERED = {
    *build.COMPARISONS[:4],
    "maximum",
    "minimum",
    "fmax",
    "fmin",
    "max",
    "min",
    "argmax",
    "argmin",
    "rint",
}
_COMBINED = {"multiply": "prod", "maximum": "amax", "minimum": "amin"}


class TorchPrinter(port_file.PortPrinter):
    title = "PyTorch"
    imports = port_file.IMPORTS | {"torch": "import torch"}

    def __init__(self, program: n.Program, device: str, graphs: Container[str] = ()) -> None:
        super().__init__(program)
        self.device = device
        #: The functions that `torch.compile` is given.
        self.graphs = graphs
        #: The name of the parameter for the device, in each helper that needs one.
        self.told: dict[str, str] = {}
        reshapes = (one for one in walk.find(program.functions, n.Reshape) if walk.root(one))
        writes = any(walk.find(program.functions, n.Store))
        #: Whether a new array must be in C order, since that decides whether reshaping it gives a view.
        self.layout_shows = writes and any(reshapes)

    def supported(self, function: str, *args: str, **keywords: object) -> str:
        """A call of torch's function, or of one that the file then defines."""
        if function in SUPPORT and function not in self.support:
            for needed in set(re.findall(r"\b_\w+", SUPPORT[function])) - {function}:
                self.supported(needed)
            self.support[function] = SUPPORT[function]
        return call(function, *args, **keywords)

    def tensor_dtype(self, dtype: np.dtype[Any]) -> str:
        if dtype.name not in _DTYPES.split():
            raise self.place.refusal(f"torch has no tensors of {dtype}; use another dtype")
        return f"torch.{dtype.name}"

    def made(self, function: str, *args: str, dtype: np.dtype[Any] | None) -> str:
        """A new tensor, on the device of the function's arguments."""
        own = None if dtype is None else self.tensor_dtype(dtype)
        return call(f"torch.{function}", *args, dtype=own, device=self.own_device())

    def own_device(self) -> str:
        """A helper that is given no tensor is told the device."""
        if given := sorted(filter(a.on_device, self.current.params), key=lambda param: not param.ndim):
            return f"{given[0].name}.device"
        if self.current.name not in (one.name for one in self.program.functions[:-1]):
            return "DEVICE"
        return self.told.setdefault(
            self.current.name, walk.Names.within(self.current, self.program).new("device")
        )

    def parameters(self, function: n.Function) -> str:
        return ", ".join(filter(None, [super().parameters(function), self.told.get(function.name)]))

    def print_Invoke(self, node: n.Invoke) -> str:
        device = [self.own_device()] if node.name in self.told else []
        return call(node.name, *map(self, node.args), *device)

    def method(self, tensor: n.Expr, name: str, *args: str, **keywords: object) -> str:
        return call(f"{self.atom(tensor)}.{name}", *args, **keywords)

    def ordered(self, op: str, operand: n.Expr) -> None:
        if operand.dtype.kind == "c" and op in _UNORDERED:
            raise self.place.refusal(
                f"torch has no {op} of complex numbers; use their real parts or their sizes"
            )

    def lengths(self, lengths: Sequence[n.Expr]) -> str:
        return super().lengths(lengths) if lengths else "()"

    # Between host and device

    def print_Fetch(self, node: a.Fetch) -> str:
        if node.value.dtype == np.uint64:  # `int` would go through int64.
            item = self.method(node.value, "item")
            return item if node.dtype.kind in "iu" else call(_PYTHON_TYPES[node.dtype.kind], item)
        return call(_PYTHON_TYPES[node.dtype.kind], self(node.value))

    def print_Lift(self, node: a.Lift) -> str:
        if node.value.type.weak:
            return self.made("full", "()", self(node.value), dtype=node.dtype)
        return self.made("as_tensor", self(node.value), dtype=node.dtype)

    def print_Bits(self, node: a.Bits) -> str:
        return self.method(node.array, "view", self.tensor_dtype(node.to))

    # Elementwise

    def cast(self, value: n.Expr, to: n.Type) -> str:
        if not a.on_device(value):
            return super().cast(value, to)
        return self.method(value, "to", self.tensor_dtype(to.dtype))

    def print_Map(self, node: n.Map) -> str:
        match node:
            case n.Map("minimum", (n.Map("maximum", (x, low)) as inner, high)) if _clamps(node) and _clamps(
                inner
            ):
                if a.on_device(x) and a.on_device(inner):
                    return call("torch.clamp", self(x), self(low), self(high))
            case n.Map("imag", (x,)) if a.on_device(x) and x.dtype.kind != "c":
                return call("torch.zeros_like", self(x))
        return super().print_Map(node)

    def operation(self, node: n.Map, args: list[str]) -> str:
        op, dtype = node.op, node.dtypes[-1]
        if not a.on_device(node):
            return super().operation(node, args)
        self.ordered(op, node.args[0])
        first, last = node.args[0], node.args[-1]
        if op in ("min", "max") and dtype.kind in "iu":
            op += "imum"
        if _clamps(node):
            tensor, bound = args if a.on_device(first) else args[::-1]
            return call("torch.clamp", tensor, **{"min" if op == "maximum" else "max": bound})
        if op == "divide" and not a.on_device(first) and not _is_power_of_two(first):
            return call("torch.div", *args)  # `/` would multiply by the tensor's rounded inverse.
        if op == "divide" and self.device != "cpu" and not a.on_device(last) and not _is_power_of_two(last):
            if first.dtype == dtype:
                return self.supported("_divide", *args)
        if op in ("floor_divide", "remainder", "fmod") and dtype.kind in "iu" and a.on_device(last):
            return self.supported("_unless_zero", f"torch.{op}", *args)
        if op in build.OPERATORS or op in ("real", "imag"):
            return super().operation(node, args)
        if op == "ldexp":
            return call("torch.ldexp", *args)
        if op not in library.ELEMENTWISE or (op == "reciprocal" and dtype.kind in "iu"):
            raise self.place.refusal(
                f"torch has no {op.removeprefix('unsigned_')} for these numbers; write it another way"
            )
        if op.startswith("unsigned_"):
            args = [
                text if a.on_device(arg) else self.made("full", "()", text, dtype=dtype)
                for arg, text in zip(node.args, args, strict=True)
            ]
        return self.supported(library.ELEMENTWISE[op], *args)

    # Arrays

    def print_Transpose(self, node: n.Transpose) -> str:
        return (
            super().print_Transpose(node)
            if node.ndim == 2
            else self.method(node.array, "permute", *map(str, node.axes))
        )

    def print_Reshape(self, node: n.Reshape) -> str:
        return super().print_Reshape(node) if node.lengths else self.method(node.array, "reshape", "()")

    def print_Broadcast(self, node: n.Broadcast) -> str:
        return self.method(node.array, "expand", self.lengths(node.lengths))

    def print_Flip(self, node: a.Flip) -> str:
        return self.method(node.array, "flip", *map(str, node.axes))

    def print_Allocate(self, node: n.Allocate) -> str:
        name, fill = self.filling(node)
        like = self.shaped_like(node.lengths)
        if like and like.dtype == node.dtype and not self.layout_shows:
            return call(f"torch.{name}_like", like.name, *fill)
        shape = tuple_of([self(node.lengths[0])]) if fill and node.ndim == 1 else self.lengths(node.lengths)
        return self.made(name, shape, *fill, dtype=node.dtype)

    def print_Arange(self, node: n.Arange) -> str:
        return self.made("arange", self(node.length), dtype=None)

    def print_Copy(self, node: n.Copy) -> str:
        reordered = node.ndim > 1 and self.layout_shows
        return self.method(
            node.array, "clone", memory_format="torch.contiguous_format" if reordered else None
        )

    def print_Reduce(self, node: n.Reduce) -> str:
        op, array = node.op, node.array
        self.ordered(op, array)
        usual = array.dtype if array.dtype.kind in "fc" else build.INT
        dtype = self.tensor_dtype(node.dtype) if op in ("sum", "prod") and node.dtype != usual else None
        dims = self.axes(node.axes, array.ndim + node.keepdims)
        if op == "prod" and dims and node.axes[1:]:  # It takes one axis at a time.
            text = self.atom(array)
            for axis in reversed(node.axes):
                text = call(f"{text}.prod", str(axis), dtype=dtype, keepdim=node.keepdims or None)
            return text
        name = f"a{op}" if op in ("max", "min") else op
        return call(f"torch.{name}", self(array), dim=dims, keepdim=node.keepdims or None, dtype=dtype)

    def print_Scan(self, node: n.Scan) -> str:
        self.ordered(node.op, node.array)
        if node.op in ("maximum", "minimum"):
            return call(f"torch.cum{node.op[:3]}", self(node.array), dim=node.axis) + ".values"
        name, usual = (
            "cumsum" if node.op == "add" else "cumprod",
            node.array.dtype if node.array.dtype.kind in "fc" else build.INT,
        )
        if node.dtype == build.BOOL:
            return call(f"torch.{name}", self(node.array), dim=node.axis) + ".bool()"
        return call(
            f"torch.{name}",
            self(node.array),
            dim=node.axis,
            dtype=None if node.dtype == usual else self.tensor_dtype(node.dtype),
        )

    def print_Matmul(self, node: n.Matmul) -> str:
        if self.device != "cpu" and node.dtype.kind not in "fc":
            raise self.place.refusal("CUDA has no matrix product of integers; multiply floats")
        return super().print_Matmul(node)

    def print_Sort(self, node: n.Sort) -> str:
        self.ordered("less", node.array)
        if node.indices:
            return call("torch.argsort", self(node.array), dim=node.axis, stable=True)
        return call("torch.sort", self(node.array), dim=node.axis) + ".values"

    def print_Library(self, node: n.Library) -> str:
        own, given = library.FUNCTIONS[node.name], dict(node.arguments)

        def array(name: str, value: Any) -> str:
            if isinstance(value, tuple):
                return f"[{', '.join(array(name, one) for one in value)}]"
            return self(a.converted(value, own.dtype(name, given)))

        options = {
            own.options[key]: self.argument(value)
            for key, value in given.items()
            if key in own.options and value is not None
        }
        options.pop("-", None)
        if "keepdim" in options:
            options.setdefault("dim", "None")  # Torch takes neither without the other.
        function = "torch.linalg.svdvals" if options.pop("compute_uv", "") == "False" else own.function
        options = options if function == own.function else {}
        first = [options.pop("")] if "" in options else []
        arrays = [array(name, given[name]) for name in own.arrays.split() if given.get(name) is not None]
        text = self.supported(function, *first, *arrays, **{**options, **{**own.defaults, **options}})
        in_columns = "linalg." in node.name and node.ndim > 1
        return text + ".contiguous()" * (in_columns and self.layout_shows)

    def call_back(self, function: str, node: n.Host, targets: Sequence[n.Var]) -> str:
        called = call(
            function,
            *(
                self.to_numpy(self.atom(one), one) if a.on_device(one) else self(one)
                for one in host.operands(node)
            ),
        )
        if len(targets) > 1:
            return f"map({self.supported('_from_host').removesuffix('()')}, {called})"
        return self.supported("_from_host", called) if targets else called

    # Statements

    def print_Assign(self, node: n.Assign) -> list[str]:
        if a.on_device(node.target):  # `+=` would write to a tensor that another name may hold.
            return [f"{node.target.name} = {self(node.value)}"]
        return super().print_Assign(node)

    def print_Store(self, node: n.Store) -> list[str]:
        target, value = node.target, node.value
        if isinstance(target, a.Bits) and not target.ndim:
            return [self.method(target, "fill_", self(value))]
        if isinstance(target, a.Bits) and isinstance(chosen := target.array, n.Gather | n.Compress):
            whole = a.Bits(chosen.array, target.to, type=n.Type(target.to, chosen.array.shape))
            return [f"{self(whole)}[{self.subscript(chosen)}] = {self(value)}"]
        if value.dtype == target.dtype or not build.update_of(target, value):
            return super().print_Store(node)
        # In place, torch would compute in the target's dtype or refuse.
        return [
            f"{self.atom(target)}{'[:]' * (not isinstance(target, n.Index | n.Gather | n.Compress))} = {self(value)}"
        ]

    def print_Scatter(self, node: a.Scatter) -> list[str]:
        array, indices, value = self(node.array), tuple_of(map(self, node.indices)), self(node.value)
        if node.combine in ("add", "subtract"):
            amounts = f"-{within(ATOM, value)}" if node.combine == "subtract" else value
            return [self.method(node.array, "index_put_", indices, amounts, accumulate=True)]
        if not node.combine:
            return [self.supported("_put", array, indices, value)]
        if node.combine not in _COMBINED or node.array.dtype.kind == "c":
            raise self.place.refusal(f"torch has no counterpart of np.{node.combine}.at here; write a loop")
        return [self.supported("_combine", array, indices, value, f'"{_COMBINED[node.combine]}"')]

    # The file

    def decorators(self, function: n.Function) -> list[str]:
        # Without `fullgraph`, what does not compile would silently run uncompiled.
        return ["@torch.compile(fullgraph=True)"] * (self.name_in_program(function) in self.graphs)

    def preamble(self) -> list[str]:
        lines = [f'DEVICE = "{self.device}"']
        if self.device != "cpu":
            lines += [
                "# TF32 would keep 10 bits of a float32's 23.",
                "torch.backends.cuda.matmul.allow_tf32 = False",
            ]
        return lines

    def constant(self, value: Any, text: str) -> str:
        if not (isinstance(value, np.ndarray) and value.ndim):
            return text
        self.tensor_dtype(value.dtype)
        return call("torch.tensor", text, device="DEVICE")

    def to_framework(self, text: str, param: n.Var) -> str:
        self.tensor_dtype(param.dtype)
        return self.supported("_to_torch", text)

    def to_numpy(self, text: str, value: n.Expr) -> str:
        return f"{text}.numpy(force=True){'[()]' * (not value.ndim)}" if a.on_device(value) else text

    def copies(self) -> bool:
        """On the CPU, writing an array back onto itself costs nothing."""
        return True

    def wrapper(self, entry: n.Function) -> list[str]:
        pairs = zip(entry.params, self.interface.inputs, strict=True)
        if self.device != "cpu" and any(
            one.ndim and text not in (*self.interface.arguments, *self.interface.early_results)
            for one, text in pairs
        ):
            raise entry.place.refusal(
                "arrays inside a list or dict would reach the device inside the clock; pass each by itself"
            )
        return super().wrapper(entry)


def _clamps(node: n.Map) -> bool:
    """Whether it is the larger or smaller of a tensor and a number on the host."""
    return node.op in ("maximum", "minimum") and sum(map(a.on_device, node.args)) == 1


def _is_power_of_two(number: n.Expr) -> bool:
    return (
        isinstance(number, n.Const)
        and number.value.imag == 0
        and abs(math.frexp(number.value.real)[0]) == 0.5
    )
