"""Python's functions of numbers, its totals, and `math`."""

import cmath
import functools
import math
import operator
from typing import TYPE_CHECKING, Any

import numpy as np

from npbench.derive.core import build
from npbench.derive.core import nodes as n
from npbench.derive.reader import expressions, iterables, objects, texts
from npbench.derive.reader import values as v
from npbench.derive.reader.built_ins import TABLE, reads
from npbench.derive.recipes import table

if TYPE_CHECKING:
    from npbench.derive.reader.reader import Reader

_MATH = (
    "sqrt exp expm1 log2 log10 log1p sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh hypot"
)
_MATH += " fabs fmod copysign isnan isinf isfinite erf erfc gamma lgamma exp2 cbrt"

# Totals


def _unordered(reader: "Reader", iterable: Any) -> Any:
    """A port does not have the order of a set, which a total does not need."""
    return reader.call(own, []) if (own := objects.method(iterable, "in_any_order")) else iterable


def _total(op: str, function: Any, reader: "Reader", iterable: Any, start: Any) -> Any:
    if isinstance(iterable, v.Generator | v.Instance):
        return reader.call(functools.reduce, [build.OPERATORS[op][1], _unordered(reader, iterable), start])
    if not iterables.is_known(iterable):
        array = reader.array(iterable)
        # Python adds in the items' own dtype, where NumPy would widen small integers.
        found = reader.call(function, [array, 0], {} if array.dtype == build.BOOL else {"dtype": array.dtype})
        iterable = [found]
    items = list(iterable)
    if start == (op == "multiply") and items and getattr(items[0], "dtype", build.BOOL) != build.BOOL:
        start, *items = items
    return functools.reduce(functools.partial(expressions.operate, reader, op), items, start)


TABLE[sum] = lambda reader, iterable, start=0: _total("add", np.sum, reader, iterable, start)
TABLE[math.prod] = lambda reader, iterable, start=1: _total("multiply", np.prod, reader, iterable, start)


def _extreme(op: str, reader: "Reader", *args: Any, key: Any = None, **default: Any) -> Any:
    args = tuple(
        reader.call(list, [_unordered(reader, one)])
        if isinstance(one, v.Instance) and len(args) == 1
        else reader.unwrapped(one)
        for one in args
    )
    items = args[0] if len(args) == 1 else args
    first = (
        rows.form if (rows := v.rows_of(items)) else next(iter(items), 0) if iterables.is_known(items) else 0
    )
    if key is not None or default or isinstance(first, tuple | list) and texts.is_open(items):
        return reader.call(table.by_name("list.extreme"), [op, items, key], default)
    if len(args) == 1 and not iterables.is_known(args[0]):
        return reader.call(getattr(np, op), [args[0]])
    items = [reader.unwrapped(one) for one in (args[0] if len(args) == 1 else args)]
    if not any(v.expressions(items)) and None not in items:
        return reader.evaluated({"min": min, "max": max}[op], items)
    return functools.reduce(functools.partial(build.python, op), [_number(reader, item) for item in items])


def _quantified(op: str, reader: "Reader", iterable: Any) -> Any:
    if not iterables.is_known(iterable := reader.unwrapped(iterable)):
        return reader.call(getattr(np, op), [iterable])
    found: Any = op == "all"
    for item in iterable:
        sides = (functools.partial(expressions.truth, reader, item), lambda: op == "any")
        found = expressions.choose(reader, found, *(sides if op == "all" else sides[::-1]))
    return found


TABLE |= {function: functools.partial(_extreme, function.__name__) for function in (min, max)}
TABLE |= {function: functools.partial(_quantified, function.__name__) for function in (any, all)}

# Numbers


def _number(reader: "Reader", value: Any) -> n.Expr:
    found = reader.operand(value)
    return reader.call(np.reshape, [found, ()]) if found.ndim else found


def _python_number(kind: type, reader: "Reader", value: Any = 0) -> Any:
    if own := objects.method(value, f"__{kind.__name__}__"):
        return reader.call(own, [])
    if not isinstance(value := reader.unwrapped(value), n.Expr):
        return reader.evaluated(kind, value)
    return build.cast(_number(reader, value), np.dtype(kind), weak=True)


TABLE |= {kind: functools.partial(_python_number, kind) for kind in (int, float)}
TABLE[operator.index] = TABLE[int]
TABLE[bool] = expressions.truth


@reads(complex)
def _complex(reader: "Reader", real: Any = 0, imag: Any = 0) -> Any:
    if not isinstance(imag, n.Expr) and imag == 0:
        return _python_number(complex, reader, real)
    turned = expressions.operate(reader, "multiply", 1j, _python_number(float, reader, imag))
    return expressions.operate(reader, "add", _python_number(float, reader, real), turned)


@reads(abs)
def _abs(reader: "Reader", value: Any) -> Any:
    if own := objects.method(value, "__abs__"):
        return reader.call(own, [])
    return abs(value) if isinstance(value, v.NUMBERS) else build.python("absolute", reader.operand(value))


@reads(divmod)
def _divmod(reader: "Reader", *args: Any) -> tuple[Any, ...]:
    args = reader.scope.settled(args, "operand")
    return tuple(expressions.operate(reader, op, *args) for op in ("floor_divide", "remainder"))


@reads(round)
def _round(reader: "Reader", number: Any, ndigits: Any = None) -> Any:
    if ndigits is None:
        return _to_integer("rint", reader, number)
    found = reader.call(np.round, [number, ndigits])
    return build.cast(found, found.dtype, reader.operand(number).type.weak)


def _to_integer(op: str, reader: "Reader", value: Any) -> n.Expr:
    number = _number(reader, value)
    return build.cast(build.ufunc(op, number) if number.dtype.kind == "f" else number, build.INT, weak=True)


def _math(op: str, kind: type, reader: "Reader", *args: Any) -> n.Expr:
    numbers = [build.cast(_number(reader, one), np.dtype(kind), weak=True) for one in args]
    return build.retyped(reader.evaluated(build.ufunc, op, *numbers), weak=kind is float)


@reads(math.log)
def _log(reader: "Reader", *args: Any) -> n.Expr:
    return functools.reduce(
        functools.partial(build.python, "divide"), [_math("log", float, reader, one) for one in args]
    )


for _name in _MATH.split():
    _op = _name.replace("a", "arc", 1) if _name.startswith(("asin", "acos", "atan")) else _name
    TABLE[getattr(math, _name)] = functools.partial(_math, _op, float)
TABLE |= {
    getattr(cmath, name): functools.partial(_math, name, complex)
    for name in ("exp", "sqrt", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh")
}
TABLE |= {getattr(math, name): functools.partial(_to_integer, name) for name in ("floor", "ceil", "trunc")}
TABLE[math.pow] = functools.partial(_math, "power", float)
TABLE[math.radians] = lambda reader, x: expressions.operate(
    reader, "multiply", TABLE[float](reader, x), math.pi / 180
)
TABLE[math.degrees] = lambda reader, x: expressions.operate(
    reader, "multiply", TABLE[float](reader, x), 180 / math.pi
)
TABLE[pow] = lambda reader, base, exp, mod=None: (
    expressions.operate(reader, "power", base, exp) if mod is None else NotImplemented
)
TABLE[operator.matmul] = lambda reader, *args: expressions.operate(reader, "matmul", *args)
for _op, (_, _function) in build.OPERATORS.items():
    TABLE[_function] = functools.partial(
        lambda op, reader, *args: expressions.operate(reader, op, *args), _op
    )
