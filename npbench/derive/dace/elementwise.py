"""Universal functions and Python's operators, with NumPy's promotion spelt out as casts."""

import ast
import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from npbench.derive.dace.index import Index, Int, atom, divide, highest, lowest
from npbench.derive.dace.values import (
    BOOL,
    FLOAT64,
    INT64,
    NUMBERS,
    Array,
    Position,
    as_array,
    broadcast,
    cast,
    fits,
    fresh_layout,
    is_static,
    settle,
)
from npbench.derive.dace.writer import Writer
from npbench.errors import Unsupported

OPERATORS: dict[type, tuple[Callable[..., Any], np.ufunc]] = {
    ast.Add: (operator.add, np.add),
    ast.Sub: (operator.sub, np.subtract),
    ast.Mult: (operator.mul, np.multiply),
    ast.Div: (operator.truediv, np.divide),
    ast.FloorDiv: (operator.floordiv, np.floor_divide),
    ast.Mod: (operator.mod, np.remainder),
    ast.Pow: (operator.pow, np.power),
    ast.LShift: (operator.lshift, np.left_shift),
    ast.RShift: (operator.rshift, np.right_shift),
    ast.BitAnd: (operator.and_, np.bitwise_and),
    ast.BitOr: (operator.or_, np.bitwise_or),
    ast.BitXor: (operator.xor, np.bitwise_xor),
    ast.USub: (operator.neg, np.negative),
    ast.UAdd: (operator.pos, np.positive),
    ast.Invert: (operator.invert, np.invert),
    ast.Lt: (operator.lt, np.less),
    ast.LtE: (operator.le, np.less_equal),
    ast.Gt: (operator.gt, np.greater),
    ast.GtE: (operator.ge, np.greater_equal),
    ast.Eq: (operator.eq, np.equal),
    ast.NotEq: (operator.ne, np.not_equal),
}

_ORDER = {"less": "<", "less_equal": "<=", "greater": ">", "greater_equal": ">="}
_COMPARISONS = _ORDER | {"equal": "==", "not_equal": "!="}
_INFIX = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/"}
_INFIX |= {"bitwise_and": "&", "bitwise_or": "|", "bitwise_xor": "^"}
_FLOAT_MOD = "(fmod({0}, {1}) + ({1} if fmod({0}, {1}) != 0 and (fmod({0}, {1}) < 0) != ({1} < 0) else 0))"

# By function, then by the kinds of input that a formula serves.
_FORMULAS: dict[str, dict[str, str]] = {
    **{name: {"biufc": f"({{0}} {sign} {{1}})"} for name, sign in (_INFIX | _COMPARISONS).items()},
    **{
        name: {"fc": f"math.{name}({{0}})"}
        for name in "sqrt exp log log10 sin cos tan sinh cosh tanh".split()
    },
    **{name: {"f": f"{name}({{0}})"} for name in "exp2 expm1 log2 log1p cbrt rint fabs".split()},
    **{f"arc{name}": {"f": f"a{name}({{0}})"} for name in "sin cos tan sinh cosh tanh".split()},
    **{name: {"f": f"{name}({{0}})", "biu": "{0}"} for name in ("floor", "ceil", "trunc")},
    **{name: {"f": f"{name}({{0}}, {{1}})"} for name in ("hypot", "copysign", "fmax", "fmin", "fmod")},
    **dict.fromkeys(("deg2rad", "radians"), {"f": f"({{0}} * {math.pi / 180})"}),
    **dict.fromkeys(("rad2deg", "degrees"), {"f": f"({{0}} * {180 / math.pi})"}),
    "arctan2": {"f": "atan2({0}, {1})"},
    "negative": {"iufc": "(-{0})"},
    "positive": {"iufc": "{0}"},
    "invert": {"b": "(not {0})", "iu": "(~{0})"},
    "absolute": {"bu": "{0}", "ifc": "abs({0})"},
    "conjugate": {"biuf": "{0}", "c": "conj({0})"},
    "square": {"iufc": "ipow({0}, 2)"},
    "reciprocal": {"f": "(1 / {0})"},
    "sign": {"iuf": "({0} if {0} != {0} else ({0} > 0) - ({0} < 0))"},
    "power": {"iu": "ipow({0}, {1})", "fc": "math.pow({0}, {1})"},
    "maximum": {"biu": "max({0}, {1})", "f": "({0} if {0} > {1} or {0} != {0} else {1})"},
    "minimum": {"biu": "min({0}, {1})", "f": "({0} if {0} < {1} or {0} != {0} else {1})"},
    "logaddexp": {"f": "({0} + log(2.0) if {0} == {1} else fmax({0}, {1}) + log1p(exp(-abs({0} - {1}))))"},
    "floor_divide": {
        "iu": "(py_floor({0}, {1}) if {1} != 0 else 0)",
        "f": f"(rint(({{0}} - {_FLOAT_MOD}) / {{1}}) if {{1}} != 0 else {{0}} / {{1}})",
    },
    "remainder": {"iu": "(py_mod({0}, {1}) if {1} != 0 else 0)", "f": _FLOAT_MOD},
    "left_shift": {"iu": "({0} << {1} if {1} < {bits} else 0)"},
    "right_shift": {"iu": "({0} >> {1} if {1} < {bits} else ({0} >> {bits} - 1) >> 1)"},
    "logical_and": {"biuf": "({0} != 0 and {1} != 0)"},
    "logical_or": {"biuf": "({0} != 0 or {1} != 0)"},
    "logical_xor": {"biuf": "(({0} != 0) != ({1} != 0))"},
    "logical_not": {"biuf": "({0} == 0)"},
    "isnan": {"biufc": "({0} != {0})"},
    "isinf": {"fc": "isinf({0})", "biu": "False"},
    "isfinite": {"fc": "isfinite({0})", "biu": "True"},
}
_PYTHON_TYPES = {"b": bool, "i": int, "f": float, "c": complex}


def formula(ufunc: np.ufunc, dtypes: Sequence[np.dtype], result: np.dtype) -> str:
    """The template of `ufunc` for inputs that already have the `dtypes` of one of its loops."""
    name, kind = ufunc.__name__, dtypes[0].kind
    found = [text for kinds, text in _FORMULAS.get(name, {}).items() if kind in kinds]
    if not found or len(set(dtypes)) > 1 or (kind == "c" and name in _ORDER) or result.char in "egG":
        raise Unsupported(f"np.{name} on {' and '.join(sorted({str(d) for d in dtypes}))} has no translation")
    text = found[0].replace("{bits}", str(8 * result.itemsize))
    # C++ widens small integers, and many of its functions return double.
    exact = name in _COMPARISONS or (name in _INFIX and result.itemsize >= 4)
    return text if exact else cast(text, None, result)


def combine(
    w: Writer, template: str, operands: Sequence[Array], dtypes: Sequence[Any], result: np.dtype
) -> Array:
    """The formula that puts each broadcast operand, converted to its dtype, into `template`."""
    shape = common_shape(w, [operand.shape for operand in operands])
    spread = []
    for operand, dtype in zip(operands, dtypes, strict=True):
        repeated = operand.shape != shape or len(template) > 20
        if repeated and operand.buffer is None and _is_costly(w, operand, operand.shape != shape):
            operand = settle(w, operand)
        spread.append(broadcast(operand.copy(dtype), shape))
    return Array(
        shape, result, lambda i: template.format(*(s.at(i) for s in spread)), layout=fresh_layout(operands)
    )


def _is_costly(w: Writer, operand: Array, broadcasts: bool) -> bool:
    """Whether a formula is better computed once than repeated, for each element or in the text."""
    text = operand.at(w.sweep(operand.shape)[0])
    return len(text) > 1500 or (broadcasts and "[" in text and "math." in text)


def common_shape(w: Writer, shapes: Sequence[Position]) -> Position:
    result: list[Int] = []
    for axis in range(-max(map(len, shapes)), 0):
        sizes = [shape[axis] for shape in shapes if len(shape) >= -axis and shape[axis] != 1] or [1]
        known = {size for size in sizes if not isinstance(size, Index)}
        if len(known) > 1:
            raise Unsupported(f"the shapes {' and '.join(map(str, shapes))} do not broadcast")
        size = known.pop() if known else sizes[0]
        for other in sizes:
            if isinstance(size, Index) and other != size:
                text = f"({other} if {size} == 1 else {size})"
                size = atom(text, [0], [max(highest(size), highest(other))])
        result.append(size)
    return tuple(result)


def promotes_as(operand: Array) -> Any:
    return _PYTHON_TYPES[operand.dtype.kind]() if operand.weak else operand.dtype


def promoted(operands: Sequence[Array]) -> np.dtype:
    return np.result_type(*map(promotes_as, operands))


def apply(w: Writer, ufunc: np.ufunc, *values: Any) -> Any:
    if all(isinstance(value, NUMBERS) for value in values):
        return ufunc(*values)
    if len(values) != ufunc.nin or ufunc.nout != 1:
        raise Unsupported(f"np.{ufunc.__name__} with these arguments has no translation")
    operands = [as_array(w, value) for value in values]
    # NumPy compares integers by value, whatever their widths.
    by_value = ufunc.__name__ in _COMPARISONS and all(a.dtype.kind in "iu" for a in operands)
    yields = not all(a.weak for a in operands) and not (
        by_value and all(a.dtype != np.uint64 for a in operands)
    )
    kinds = [
        _PYTHON_TYPES[a.dtype.kind] if a.weak and yields and a.dtype != BOOL else a.dtype for a in operands
    ]
    *dtypes, result = ufunc.resolve_dtypes((*kinds, None))
    if ufunc is np.power and isinstance(values[1], int | float) and result.kind in "fc":
        if shortcut := {0.5: "math.sqrt({0})", 2: "ipow({0}, 2)", 3: "ipow({0}, 3)"}.get(values[1]):
            return combine(w, shortcut, operands[:1], dtypes[:1], result)
    return combine(w, formula(ufunc, dtypes, result), operands, dtypes, result)


def operate(w: Writer, op: type, *values: Any) -> Any:
    """A Python operator, which on Python's own numbers follows Python's rules."""
    function, ufunc = OPERATORS[op]
    if all(map(is_static, values)) or (op in (ast.Add, ast.Mult) and _is_tuple_arithmetic(op, values)):
        return function(*values)
    if not any(isinstance(value, Array) and value.ndim for value in values):
        if not all(isinstance(value, (Array, Index, *NUMBERS)) for value in values):
            raise Unsupported("this operator on a list or a tuple has no translation")
    if all(isinstance(value, Index) or type(value) is int for value in values):
        if (known := _on_indices(op, *values)) is not None:
            return known
    operands = [as_array(w, value) for value in values]
    if not all(operand.weak for operand in operands):
        return apply(w, ufunc, *(v if is_static(v) else a for v, a in zip(values, operands, strict=True)))
    if op not in (ast.BitAnd, ast.BitOr, ast.BitXor):
        values = tuple(a.copy(INT64) if a.dtype == BOOL else v for v, a in zip(values, operands, strict=True))
    if all(operand.dtype.kind in "bi" for operand in operands):
        _guard_integers(w, op, values, operands)
    return replace(apply(w, ufunc, *values), weak=True)


def _is_tuple_arithmetic(op: type, values: Sequence[Any]) -> bool:
    tuples = sum(isinstance(value, tuple) for value in values)
    return tuples == 2 or (op is ast.Mult and tuples == 1 and int in map(type, values))


def _on_indices(op: type, a: Int, b: Int = 0) -> Any:
    """The result as an index or a known truth, or None."""
    function, ufunc = OPERATORS[op]
    if op in (ast.Add, ast.Sub, ast.Mult, ast.USub):
        result = -a if op is ast.USub else function(a, b)
        return result if fits(result) else None
    if op in (ast.FloorDiv, ast.Mod) and lowest(b) > 0:
        return divide(a, b)[op is ast.Mod]
    if ufunc.__name__ in _COMPARISONS:
        low, high = lowest(a - b), highest(a - b)
        outcomes = {function(x, 0) for x in (low, high, max(low, min(0, high)))}
        return outcomes.pop() if len(outcomes) == 1 else None
    return None


def _guard_integers(w: Writer, op: type, values: Sequence[Any], operands: Sequence[Array]) -> None:
    """Python's integers have no limit and a negative power is a float; the program has 64 bits."""
    small = any(type(value) is int and abs(value) < 2**31 for value in values)
    if op in (ast.Mult, ast.Pow, ast.LShift) or (op in (ast.Add, ast.Sub) and not small):
        a, b = (cast(operand.at(), operand.dtype, FLOAT64) for operand in operands)
        size = {ast.Pow: f"math.pow({a}, {b})", ast.LShift: f"{a} * exp2({b})"}.get(op)
        size = size or f"{a} {_INFIX[OPERATORS[op][1].__name__]} {b}"
        negative = f" or {b} < 0" * (op is ast.Pow)
        w.trap(f"abs({size}) > 9e18{negative}", "a Python integer leaves the range of 64 bits")


def select(w: Writer, condition: Any, first: Any, second: Any, dtype: np.dtype | None = None) -> Array:
    operands = [as_array(w, value) for value in (condition, first, second)]
    dtype = promoted(operands[1:]) if dtype is None else dtype
    return combine(w, "({1} if {0} else {2})", operands, [BOOL, dtype, dtype], dtype)


def truth(w: Writer, value: Any) -> bool | Array:
    if is_static(value) or isinstance(value, tuple):
        return bool(value)
    if not isinstance(value, Array | Index):
        raise Unsupported("the truth of a list has no translation; compare its length")
    array = as_array(w, value)
    return replace(broadcast(array, ()).copy(BOOL), weak=True)
