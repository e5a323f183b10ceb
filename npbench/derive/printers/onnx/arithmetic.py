"""Operations on each element, as ONNX's operators or the port's own functions."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.build import BOOL, INT
from npbench.derive.lowerings.values.nodes import is_static
from npbench.derive.printers.onnx import support
from npbench.derive.printers.port_file import PortPrinter
from npbench.derive.printers.python import UNARY, Code, call, infix, within

_OPERATORS = {name: name.title() for name in "exp log sqrt sin cos tanh floor ceil reciprocal".split()} | {
    "absolute": "Abs",
    "rint": "Round",
    "isnan": "IsNaN",
    "maximum": "Max",
    "minimum": "Min",
    "max": "Max",
    "min": "Min",
    "power": "Pow",
    "where": "Where",
}
_SYNONYMS = {
    "fabs": "absolute",
    "float_power": "power",
    "deg2rad": "radians",
    "rad2deg": "degrees",
    "logical_and": "bitwise_and",
    "logical_or": "bitwise_or",
    "logical_xor": "bitwise_xor",
    "logical_not": "invert",
}
_ON_TRUTHS = dict.fromkeys(("add", "maximum", "max", "fmax"), "bitwise_or")
_ON_TRUTHS |= dict.fromkeys(("multiply", "minimum", "min", "fmin"), "bitwise_and")
_ON_INTEGERS = {
    "fmax": "maximum",
    "fmin": "minimum",
    "power": "integer_power",
    "reciprocal": "integer_reciprocal",
}
_ON_FLOATS = {"max": "first_max", "min": "first_min"}
_KEEP_INTEGERS = ("floor", "ceil", "trunc", "rint")
_ON_ANY_INTEGER = ("add", "subtract", "multiply", "bitwise_and", "bitwise_or", "bitwise_xor", "invert")
_COMPLEX_OPERATORS = ("add", "subtract", "multiply", "divide", "negative", "equal", "not_equal")
_GROWING = ("add", "multiply", "left_shift", "power")
_LARGEST_EXPANDED_POWER = 16


def with_kernels(dtype: np.dtype[Any], ordered: bool = True) -> np.dtype[Any]:
    """The dtype to compute in, so that ONNX Runtime has a kernel. Only where order matters does uint64 stay."""
    if dtype.kind in "fc":
        return np.promote_types(dtype, np.float32)
    if dtype == np.uint64:
        return dtype if ordered else INT
    return np.promote_types(dtype, np.int32)


@dataclass(frozen=True)
class Printed(n.Expr):
    """A tensor whose text is there already."""

    text: str


class Arithmetic(PortPrinter):
    """Static numbers are Python's or NumPy's own, and are printed as they were written."""

    def __init__(self, program: n.Program) -> None:
        super().__init__(program)
        dtypes = {expr.dtype for expr in walk.find(program.functions, n.Expr)}
        if odd := [dtype for dtype in dtypes if dtype.kind not in "biufc" or dtype.char in "gG"]:
            raise self.place.refusal(f"ONNX has no type for {odd[0]}")
        self.carried = support.Support(has_complex=any(dtype.kind == "c" for dtype in dtypes))

    def print_Printed(self, node: Printed) -> str:
        return node.text

    def operator(self, symbol: str, *args: str) -> str:
        """One of Python's operators, on tensors."""
        self.carried.add(f"x {symbol} x" if len(args) == 2 else f"{symbol}x", on_tensors=True)
        return infix(symbol, *args) if len(args) == 2 else Code.at(UNARY, symbol + within(UNARY, args[0]))

    def converted(self, text: str, given: np.dtype[Any], wanted: np.dtype[Any]) -> str:
        return text if given == wanted else call("cast", text, self.dtype(wanted))

    def typed(self, expr: n.Expr, dtype: np.dtype[Any]) -> str:
        """A tensor or a NumPy number of this dtype."""
        if not is_static(expr):
            return self.converted(self(expr), expr.dtype, dtype)
        return self(build.cast(expr, dtype))

    def operand(self, expr: n.Expr, dtype: np.dtype[Any]) -> str:
        """As `typed`, but it may be a Python number, for which another operand gives the dtype."""
        adapts = expr.type.weak and np.can_cast(
            expr.dtype, dtype, "same_kind" if dtype.kind != "u" else "unsafe"
        )
        if is_static(expr) and adapts and dtype.kind != "c" and (dtype.kind, expr.dtype.kind) != ("u", "f"):
            return self(expr)
        return self.typed(expr, dtype)

    def print_Map(self, node: n.Map) -> str:
        if is_static(node):
            return super().print_Map(node)
        op, dtype = _SYNONYMS.get(node.op, node.op), node.dtypes[-1]
        if node.op.startswith("logical"):
            dtype = BOOL
        if op == "astype":
            return self.typed(node.args[0], dtype)
        if op in build.COMPARISONS and node.dtypes[0] != dtype:
            raise self.place.refusal("ONNX cannot compare signed with unsigned 64-bit integers; convert one")
        if dtype.kind == "c":
            return self.on_complex(op, node)
        if op == "imag":
            return call("full", f"{self.atom(node.args[0])}.shape", "0", self.dtype(dtype))
        if op in ("positive", "conjugate", "real") or (op in _KEEP_INTEGERS and dtype.kind != "f"):
            return self.typed(node.args[0], dtype)
        if dtype.kind != "f" and op in ("isnan", "isinf", "isfinite"):
            return self.operator("==" if op == "isfinite" else "!=", *[self(node.args[0])] * 2)
        op = (_ON_FLOATS if dtype.kind == "f" else _ON_TRUTHS if dtype == BOOL else _ON_INTEGERS).get(op, op)
        as_it_is = op in (*_ON_ANY_INTEGER, "equal", "not_equal") or (
            op in build.COMPARISONS and dtype != BOOL
        )
        wide = (
            dtype if as_it_is and dtype.kind != "f" else with_kernels(dtype, op not in ("where", "negative"))
        )
        args = [arg if dtype == wide or arg.type.weak else build.cast(arg, dtype) for arg in node.args]
        if op == "where":
            args = [
                node.args[0],
                *(build.cast(arg, dtype) if dtype != wide else arg for arg in node.args[1:]),
            ]
        text = self.checked(node) or self.on_reals(op, args, wide)
        return (
            text
            if node.dtype == BOOL and op not in ("where", "absolute")
            else self.converted(text, wide, node.dtype)
        )

    def on_reals(self, op: str, args: list[n.Expr], dtype: np.dtype[Any]) -> str:
        tests = [self.typed(args.pop(0), BOOL)] if op == "where" else []
        texts = [self.operand(arg, dtype) for arg in args]
        if all(is_static(arg) and arg.type.weak for arg in args) and {arg.dtype for arg in args} != {dtype}:
            texts[0] = self.typed(args[0], dtype)
        if op == "square" or (op.endswith("power") and _is_small_power(args[1], dtype)):
            return self.operator("**", texts[0], "2" if op == "square" else self.exponent(args[1]))
        if op == "power" and args[1] == build.const(0.5):
            return call("op.Sqrt", texts[0])
        if op == "invert" and dtype == BOOL and not args[0].ndim:
            return call("op.Not", *texts)
        if op in _OPERATORS:
            return call(f"op.{_OPERATORS[op]}", *tests, *texts)
        if op in build.OPERATORS and "shift" not in op:
            return self.operator(build.OPERATORS[op][0], *texts)
        if op not in support.names():
            raise self.place.refusal(f"ONNX Runtime has nothing for `{op}` of {dtype} values")
        return call(op, *(self.typed(arg, dtype) for arg in args))

    def exponent(self, power: n.Expr) -> str:
        assert isinstance(power, n.Const)
        return self(power) if type(power.value) is int else self.number(int(power.value.real))

    def checked(self, node: n.Map) -> str:
        """Python's own integer arithmetic, where nothing shows that the result fits in 64 bits."""
        if not (node.type.weak and node.dtype == INT and node.op in _GROWING):
            return ""
        bounded = [self.is_bounded(arg) for arg in node.args]
        if any(bounded) if node.op == "add" else all(bounded) and node.op == "multiply":
            return ""
        return call(f"checked_{node.op}", self.typed(node.args[0], INT), self.operand(node.args[1], INT))

    def is_bounded(self, number: n.Expr) -> bool:
        """Whether it is of the order of a length, and not something that the data or a loop can make grow."""
        counters = {loop.var.name for loop in walk.find(self.current, n.For)}
        if is_static(number) or isinstance(number, n.Dim):
            return True
        if isinstance(number, n.Map) and number.op in (
            "add",
            "subtract",
            "multiply",
            "negative",
            "floor_divide",
        ):
            return all(map(self.is_bounded, number.args))
        if isinstance(number, n.Map) and number.op in ("remainder", "bitwise_and"):
            return isinstance(limit := number.args[1], n.Const) and 0 <= limit.value < 2**20
        return isinstance(number, n.Var) and number.name in counters

    def on_complex(self, op: str, node: n.Map) -> str:
        dtype = node.dtypes[-1]
        texts = [self.complex_operand(op, arg, node) for arg in node.args]
        if op in ("real", "imag"):
            return f"{self.atom(node.args[0])}.{op}"
        if op == "where":
            return call("op.Where", self.typed(node.args[0], BOOL), *texts[1:])
        if op == "square" or (op == "power" and _is_small_power(node.args[1], dtype)):
            return self.operator("**", texts[0], "2" if op == "square" else self.exponent(node.args[1]))
        if op == "reciprocal":
            return self.operator("/", "1", texts[0])
        if op == "positive":
            return texts[0]
        if op in _COMPLEX_OPERATORS:
            return self.operator(build.OPERATORS[op][0], *texts)
        if f"complex_{op}" not in support.names():
            raise self.place.refusal(
                f"ONNX Runtime has nothing for `{op}` of complex numbers; use their parts"
            )
        return call(f"complex_{op}", *texts)

    def complex_operand(self, op: str, arg: n.Expr, node: n.Map) -> str:
        """A real operand stays real where that saves arithmetic with zeros."""
        dtype = node.dtypes[-1]
        as_large = all(one.shape == node.shape for one in node.args if one.dtype.kind == "c")
        if arg.dtype.kind != "c" and (
            op in ("multiply", "divide") or (op in ("add", "subtract") and as_large)
        ):
            return self.operand(arg, np.finfo(dtype).dtype)
        return self(arg) if arg.dtype == dtype else self.typed(arg, dtype)

    def print_Choose(self, node: n.Choose) -> str:
        if is_static(node.test):
            text = super().print_Choose(node)
            return text if is_static(node) else call("tensor", text)
        if not all(map(self.cannot_fail, (node.yes, node.no))):
            sides = (f"lambda: {self.natural(side, node.dtype)}" for side in (node.yes, node.no))
            return call("if_else", self(node.test), *sides)
        if node.no == build.const(False):
            return self(build.ufunc("bitwise_and", node.test, node.yes))
        if node.yes == build.const(True):
            return self(build.ufunc("bitwise_or", node.test, node.no))
        dtypes = (BOOL, node.dtype, node.dtype)
        return self(n.Map("where", (node.test, node.yes, node.no), dtypes, type=node.type))

    def cannot_fail(self, expr: n.Expr) -> bool:
        """Whether it is a little arithmetic on numbers, which costs less than a branch."""
        return all(
            isinstance(one, n.Const | n.Var | n.Dim | n.Choose | n.Map)
            and not (isinstance(one, n.Map) and not is_static(one) and self.checked(one))
            for one in walk.find(expr, n.Expr)
        )

    def natural(self, expr: n.Expr, dtype: np.dtype[Any]) -> str:
        """As `typed`, but a Python number stays one if `tensor` would give it this dtype."""
        return self(expr) if expr.dtype == dtype != np.uint64 else self.typed(expr, dtype)


def _is_small_power(exponent: n.Expr, dtype: np.dtype[Any]) -> bool:
    """Whether to multiply the base by itself."""
    if not isinstance(exponent, n.Const) or (exponent.name and type(exponent.value) is not int):
        return False
    if dtype.kind in "iu":
        return bool(exponent.value > 0)
    return exponent.value != 0 and exponent.value in range(
        -_LARGEST_EXPANDED_POWER, _LARGEST_EXPANDED_POWER + 1
    )
