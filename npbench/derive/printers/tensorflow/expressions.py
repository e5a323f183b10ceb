"""Expressions in TensorFlow, which promotes nothing: each that is not static is a tensor of exactly its dtype."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from npbench.derive.core import build
from npbench.derive.core import nodes as n
from npbench.derive.lowerings.loops.elements import on_dtype
from npbench.derive.lowerings.values import nodes as v
from npbench.derive.printers.python import UNARY, Code, call, infix, tuple_of, within
from npbench.derive.printers.tensorflow.support import REPLACED, SUPPORT
from npbench.derive.printers.traced import TracedPrinter

_SAME = {"radians": "deg2rad", "degrees": "rad2deg", "float_power": "power", "fabs": "absolute"}
_NAMES = {"absolute": "abs", "conjugate": "conj", "fmin": "minimum", "fmax": "maximum"}
_NAMES |= {"isnan": "is_nan", "isinf": "is_inf", "isfinite": "is_finite"}
_OF_REALS = "atan2 ceil erf erfc floor is_finite is_inf is_nan lgamma maximum minimum nextafter rint".split()
_OF_ANY = """abs acos acosh asin asinh atan atanh conj cos cosh exp expm1 imag log log1p real reciprocal sign sin sinh
    sqrt square tan tanh""".split()
_UNCHANGED = {"positive": "biufc", "conjugate": "biuf", "real": "biuf", "absolute": "bu", "astype": "b"}
_UNCHANGED |= dict.fromkeys(("floor", "ceil", "trunc"), "biu")
_LOGICAL = {"logical_and": "&", "logical_or": "|", "logical_xor": "^"}
_COMBINING = {"add": "add", "subtract": "sub", "minimum": "min", "maximum": "max"}
_INT32 = np.dtype(np.int32)


@dataclass(frozen=True)
class Tensor(n.Expr):
    """A value that must be a tensor even if it is static."""

    value: n.Expr


class Expressions(TracedPrinter):
    module = "tf"
    helpers = SUPPORT
    #: The variables of the current function that hold a Python number at some point.
    ever_static: frozenset[str] = frozenset()

    def helper(self, name: str, *args: str) -> str:
        if name not in self.support:
            super().helper(name)
            for needed in re.findall(r"(?<![\w.])(_\w+)\(", SUPPORT[name]):
                self.helper(needed)
        return call(name, *args)

    # Dtypes

    def dtype(self, dtype: np.dtype[Any]) -> str:
        if dtype.char in "gG":
            raise self.place.refusal(f"TensorFlow has no {dtype}; use float64")
        return f"tf.{dtype.name}"

    def tensor(self, value: n.Expr, dtype: np.dtype[Any] | None = None) -> str:
        """`value` as a tensor, of its own dtype unless another is given."""
        dtype = value.dtype if dtype is None else dtype
        if v.is_static(value):
            fits = value.type.weak and value.dtype.kind in ("i" * (dtype.kind != "b"), dtype.kind)
            exact = value if fits or value.dtype == dtype else build.cast(value, dtype)
            return call("tf.constant", self(exact), self.dtype(dtype))
        text = self(value)
        if value.dtype == dtype:
            return text
        if dtype == build.BOOL:
            return infix("!=", text, "0")
        if value.dtype.kind == "c" and dtype.kind != "c":
            text = call("tf.math.real", text)
        if value.dtype.kind in "fc" and dtype.kind in "iu" and dtype.name not in ("int32", "int64", "uint64"):
            # NumPy wraps around, where XLA would stop at the limits.
            text = call("tf.cast", text, "tf.int64")
        if value.dtype.kind != "c" and dtype.kind == "c" and value.dtype != (part := np.finfo(dtype).dtype):
            text = call("tf.cast", text, self.dtype(part))
        return call("tf.cast", text, self.dtype(dtype))

    def print_Tensor(self, node: Tensor) -> str:
        if any(node is result for result in self.current.results):
            self.place = self.current.end
        return self.tensor(node.value)

    def print_Var(self, node: n.Var) -> str:
        if node.name in self.ever_static:
            return call("tf.convert_to_tensor", node.name, self.dtype(node.dtype))
        return node.name

    # Elements

    def print_Map(self, node: n.Map) -> str:
        op, args, dtype = _SAME.get(node.op, node.op), node.args, node.dtypes[0]
        if op == "astype":
            return self.tensor(args[0], node.dtype)
        if op == "where":
            return self.chosen(args[0], args[1], args[2], node.dtype)
        if op.startswith("logical"):
            dtype = build.BOOL
        elif op in build.COMPARISONS and dtype == build.BOOL and "equal" not in (op, op[4:]):
            dtype = _INT32
        elif op in build.COMPARISONS and dtype != node.dtypes[1]:
            return self.mixed_signs(op, *args)
        op = on_dtype(op, dtype)
        texts = [
            self.tensor(one, own if op == "ldexp" else dtype)
            for one, own in zip(args, node.dtypes, strict=True)
        ]
        if op == "power" and v.is_static(args[1]) and (text := self.power(texts[0], args[1], dtype)):
            return text
        if op == "power" and dtype.kind in "iu":
            return self.helper("_power", *texts)
        if op == "divide" and self.rounds and all(one.dtype.kind in "biu" for one in args):
            return self.helper("_divide", *texts)
        if (op, dtype.kind) in REPLACED:
            return self.helper(REPLACED[op, dtype.kind], *texts)
        if dtype.kind == "c" and op in build.COMPARISONS[:4]:
            raise self.place.refusal("TensorFlow cannot order complex numbers; compare their parts or sizes")
        if op.endswith("shift"):
            return call(f"tf.bitwise.{op}", *texts)
        if op in _LOGICAL:
            return infix(_LOGICAL[op], *texts)
        if dtype.kind in _UNCHANGED.get(op, ""):
            return texts[0]
        if op == "logical_not" or (op in build.OPERATORS and len(args) == 1):
            return Code.at(UNARY, ("-" if op == "negative" else "~") + within(UNARY, texts[0]))
        if op in build.OPERATORS:  # An operator gives a Python number the dtype of the tensor beside it.
            bare = [
                v.is_static(one) and one.type.weak and one.dtype.kind in ("i", dtype.kind) for one in args
            ]
            if dtype != build.BOOL:
                texts = [
                    self(one) if plain else text for one, text, plain in zip(args, texts, bare, strict=True)
                ]
            return infix(build.OPERATORS[op][0], *texts)
        return self.function_of(op, dtype, texts)

    def function_of(self, op: str, dtype: np.dtype[Any], args: list[str]) -> str:
        name = _NAMES.get(op, op.replace("arc", "a"))
        if name.startswith("is_") and dtype.kind != "f":
            return infix("==" if op == "isfinite" else "!=", args[0], args[0])
        if name not in _OF_ANY and (name not in _OF_REALS or dtype.kind == "c"):
            raise self.place.refusal(f"TensorFlow has no {op} for {dtype}; write it with other functions")
        return call(f"tf.math.{name}", *args)

    def power(self, base: str, exponent: n.Expr, dtype: np.dtype[Any]) -> str | None:
        """Where a general power would be slower, and less exact."""
        known = exponent.value if isinstance(exponent, n.Const) and exponent.dtype.kind != "c" else None
        if known == 0.5:
            return call("tf.sqrt", base)
        if known is not None and known in range(65):
            return self.helper("_multiplied", base, str(int(known)))
        return None

    def mixed_signs(self, op: str, left: n.Expr, right: n.Expr) -> str:
        """A comparison of a signed integer and a uint64, which NumPy makes exactly."""
        symbol, signed = build.OPERATORS[op][0], left if left.dtype.kind == "i" else right
        if_negative = build.OPERATORS[op][1](*((-1, 0) if signed is left else (0, -1)))
        sides = (call("tf.cast", self.tensor(one), "tf.uint64") for one in (left, right))
        return call("tf.where", infix("<", self.tensor(signed), "0"), str(if_negative), infix(symbol, *sides))

    def chosen(self, test: n.Expr, yes: n.Expr, no: n.Expr, dtype: np.dtype[Any]) -> str:
        return call(
            "tf.where", self.tensor(test, build.BOOL), self.tensor(yes, dtype), self.tensor(no, dtype)
        )

    def print_Choose(self, node: n.Choose) -> str:
        if v.is_static(node.test):
            return f"({self.tensor(node.yes)} if {self(node.test)} else {self.tensor(node.no)})"
        return self.chosen(node.test, node.yes, node.no, node.dtype)

    # Arrays

    def listing(self, lengths: Sequence[n.Expr]) -> str:
        like = self.shaped_like(lengths) if lengths else None
        return f"{like.name}.shape" if like else f"[{', '.join(map(self, lengths))}]"

    def item(self, item: n.Item) -> str:
        if isinstance(item, v.Window):
            assert item.start is not None and item.length is not None
            return self.helper("_window", self.tensor(item.start), self(item.length))
        return super().item(item)

    def print_Index(self, node: n.Index) -> str:
        array, subscript = self.tensor(node.array), self.subscript(node)
        if v.moves(node) or any(isinstance(one, v.Window) for one in node.items):
            return self.helper("_get", array, f"np.s_[{subscript}]")
        return f"{within(UNARY + 2, array)}[{subscript}]"

    def indexed(self, node: n.Gather) -> tuple[str, str, str]:
        return self(node.array), f"[{', '.join(map(self.tensor, node.indices))}]", str(node.axis)

    def print_Gather(self, node: n.Gather) -> str:
        return self.helper("_gather", *self.indexed(node))

    def print_Positions(self, node: v.Positions) -> str:
        return self.helper("_positions", self(node.mask))

    def print_Update(self, node: v.Update) -> str:
        part, value = node.part, self.tensor(node.value, node.dtype)
        if isinstance(part, n.Index):
            return self.helper("_set", self(part.array), f"np.s_[{self.subscript(part)}]", value)
        assert isinstance(part, n.Gather)
        if node.combine and (node.combine not in _COMBINING or node.dtype == build.BOOL):
            raise self.place.refusal(
                f"TensorFlow has no np.{node.combine}.at for {node.dtype}; write it as a loop"
            )
        combine = [f"tf.tensor_scatter_nd_{_COMBINING[node.combine]}"] if node.combine else []
        return self.helper("_scatter", *self.indexed(part), value, *combine)

    def print_Transpose(self, node: n.Transpose) -> str:
        return call("tf.transpose", self(node.array), *[tuple_of(node.axes)] * (node.axes != (1, 0)))

    def print_Reshape(self, node: n.Reshape) -> str:
        return call("tf.reshape", self.tensor(node.array), self.listing(node.lengths))

    def print_Broadcast(self, node: n.Broadcast) -> str:
        return call("tf.broadcast_to", self.tensor(node.array), self.listing(node.lengths))

    def print_Allocate(self, node: n.Allocate) -> str:
        name, shape = self.filling(node)[0].replace("empty", "zeros"), self.listing(node.lengths)
        if name != "full" or node.fill is None:
            return call(f"tf.{name}", shape, self.dtype(node.dtype))
        return call("tf.broadcast_to", self.tensor(node.fill, node.dtype), shape)

    def print_Arange(self, node: n.Arange) -> str:
        return call("tf.range", self(node.length), dtype="tf.int64")

    def ordered(self, array: n.Expr) -> str:
        """In a dtype that TensorFlow can compare."""
        if array.dtype.kind == "c":
            raise self.place.refusal("TensorFlow cannot order complex numbers; use their parts or sizes")
        return self.tensor(array, _INT32 if array.dtype == build.BOOL else None)

    def print_Reduce(self, node: n.Reduce) -> str:
        op, axis = node.op, self.axes(node.axes, node.array.ndim)
        if op.startswith("arg"):
            args, search = (self.ordered(node.array), str(node.axes[0])), f"tf.{op}"
            text = (
                self.helper("_search", search, *args) if node.array.dtype.kind == "f" else call(search, *args)
            )
            return call("tf.expand_dims", text, args[1]) if node.keepdims else text
        if node.dtype == build.BOOL:
            op = "any" if op in ("any", "sum", "max") else "all"
        array = self.ordered(node.array) if op in ("max", "min") else self.tensor(node.array, node.dtype)
        return call(f"tf.reduce_{op}", array, axis=axis, keepdims=node.keepdims or None)

    def print_Scan(self, node: n.Scan) -> str:
        array, op = self.tensor(node.array, node.dtype), on_dtype(node.op, node.dtype)
        if op in ("add", "multiply") and node.dtype.name in ("float32", "float64", "int32", "int64"):
            return call("tf.cumsum" if op == "add" else "tf.math.cumprod", array, str(node.axis))
        return self.helper("_scan", f"tf.math.{op}", array, str(node.axis))

    def print_Matmul(self, node: n.Matmul) -> str:
        dtype = node.dtype if node.dtype.kind in "fc" else build.INT
        sides = self.tensor(node.left, dtype), self.tensor(node.right, dtype)
        text = (
            infix("@", *sides) if min(node.left.ndim, node.right.ndim) > 1 else self.helper("_matmul", *sides)
        )
        return (
            self.tensor(n.Var(within(UNARY, text), type=n.Type(dtype)), node.dtype)
            if dtype != node.dtype
            else text
        )

    def print_Sort(self, node: n.Sort) -> str:
        text = f"{self.helper('_sort', self.ordered(node.array), str(node.axis))}[{int(node.indices)}]"
        return infix("!=", text, "0") if node.dtype == build.BOOL else text

    def print_Library(self, node: n.Library) -> str:
        given = dict(node.arguments)
        if node.name == "linspace":
            ends = (self.tensor(given[key], build.FLOAT) for key in ("start", "stop"))
            return self.helper("_linspace", *ends, self(given["num"]))
        return call(f"tf.{node.name}", self.tensor(given["a"], node.dtype))

    def print_Invoke(self, node: n.Invoke) -> str:
        pairs = zip(self.program.function(node.name).params, node.args, strict=True)
        return call(
            node.name, *(self(arg) if isinstance(own, v.Known) else self.tensor(arg) for own, arg in pairs)
        )
