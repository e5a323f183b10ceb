"""Operators and ufuncs, with the casts that make C++ compute in NumPy's types."""

import ast
from dataclasses import replace

import numpy as np

from npbench.derive.pythran import support
from npbench.derive.pythran.trace import Type
from npbench.derive.pythran.values import BOOLEAN, Module, Value
from npbench.errors import Unsupported

OPERATORS: dict[type[ast.AST], np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.remainder,
    ast.Pow: np.power,
    ast.BitAnd: np.bitwise_and,
    ast.BitOr: np.bitwise_or,
    ast.BitXor: np.bitwise_xor,
    ast.LShift: np.left_shift,
    ast.RShift: np.right_shift,
    ast.USub: np.negative,
    ast.Invert: np.invert,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
}
_COMPARISONS = {
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
    "equal": "==",
    "not_equal": "!=",
}
_ARITHMETIC = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/"}
_BITS = {"bitwise_and": "&", "bitwise_or": "|", "bitwise_xor": "^", "left_shift": "<<", "right_shift": ">>"}
SYMBOLS = _COMPARISONS | _ARITHMETIC | _BITS
_LOGICAL = {
    "add": "logical_or",
    "multiply": "logical_and",
    "bitwise_and": "logical_and",
    "bitwise_or": "logical_or",
    "bitwise_xor": "logical_xor",
    "invert": "logical_not",
}
_FUNCTIONS = frozenset(
    "absolute arccos arccosh arcsin arcsinh arctan arctan2 arctanh cbrt ceil conjugate copysign cos cosh "
    "deg2rad degrees exp expm1 fabs floor floor_divide hypot invert isfinite isinf isnan log log10 log1p "
    "log2 logaddexp logical_and logical_not logical_or logical_xor maximum minimum negative power rad2deg "
    "radians remainder rint sign sin sinh sqrt square tan tanh trunc".split()
)
# C++ keeps these through arithmetic; it widens the others.
_WIDE = {np.dtype(name) for name in ("float64", "complex128", "int64", "bool")}
_THROUGH_DOUBLE = ("divide", "floor_divide", "remainder", "power")


def apply(module: Module, ufunc: np.ufunc, *operands: Value) -> Value:
    name = ufunc.__name__
    if name not in SYMBOLS and name not in _FUNCTIONS:
        raise Unsupported(f"np.{name} has no translation for Pythran")
    weak = all(operand.numeric().type.weak for operand in operands)
    if weak and name in _ARITHMETIC:  # True + True is 2.
        operands = tuple(x.cast(np.dtype(np.int64)) if x.dtype == BOOLEAN else x for x in operands)
    *inputs, output = _loop(ufunc, operands, weak)
    if name in ("multiply", "divide") and output.kind == "c":  # A real factor costs half as much.
        inputs[1] = inputs[1] if operands[1].dtype.kind == "c" else np.finfo(output).dtype
    if name.startswith("logical_"):
        inputs = [BOOLEAN] * len(inputs)
    if inputs[0] == BOOLEAN:
        name = _LOGICAL.get(name, name)
    cast = [operand.cast(dtype) for operand, dtype in zip(operands, inputs, strict=True)]
    if name in ("floor_divide", "remainder") and not (operands[1].number or 0) > 0:
        check = support.all_positive if cast[1].ndim else support.positive
        cast[1] = Value(module.call(check, cast[1].whole), cast[1].type)
    if name == "power":
        text = _power(module, cast[0], cast[1], operands[1].number)
    elif name == "remainder":  # Pythran's function of that name truncates integers.
        text = f"np.mod({cast[0].text}, {cast[1].text})"
    elif name in SYMBOLS:
        text = f"({cast[0].text} {SYMBOLS[name]} {cast[1].text})"
    else:
        text = f"np.{name}({', '.join(operand.text for operand in cast)})"
    ndim = max(operand.ndim for operand in operands)
    result = Value(text, Type("array" if ndim else "scalar", output, ndim))
    widened = output not in _WIDE and (output.kind in "iu" or not ndim or name in _THROUGH_DOUBLE)
    if widened or (output.kind == "i" and name in ("floor", "ceil", "trunc", "power")):
        result = result.cast(output, force=True)
    return replace(result, type=replace(result.type, weak=weak))


def _loop(ufunc: np.ufunc, operands: tuple[Value, ...], weak: bool) -> list[np.dtype]:
    """The dtypes of the inputs and the output of the loop that NumPy would run."""
    types = [operand.dtype if weak else operand.type.promotes_as for operand in operands]
    dtypes = list(ufunc.resolve_dtypes((*types, None)))
    if ufunc.__name__ in _COMPARISONS and dtypes[0].kind in "iu":
        # A Python integer is compared by its value, even where the other side's type cannot hold it.
        limits = np.iinfo(dtypes[0])
        if any(
            x.type.weak and (x.number is None or not limits.min <= x.number <= limits.max) for x in operands
        ):
            dtypes[:2] = [np.dtype(np.int64)] * 2 if dtypes[0] != np.uint64 else dtypes[:2]
    return dtypes


def _power(module: Module, base: Value, exponent: Value, number: float | None) -> str:
    if number == 2:
        return f"np.square({base.text})"
    if base.dtype.kind in "iu":
        if not base.ndim and not exponent.ndim:
            return module.call(support.integer_power, base.index(), exponent.index())
        if number is None or not 0 < number <= 8:
            raise Unsupported("Pythran raises integer arrays to a power through floats")
    elif number == 0.5:
        return f"np.sqrt({base.text})"
    elif not (isinstance(number, int) and 0 < number <= 4):
        return f"np.power({base.text}, {exponent.text})"
    factors = " * ".join(["x"] * int(number))
    return module.apply(
        "power", f"return np.array({factors})" if base.ndim else f"return {factors}", x=base.whole
    )
