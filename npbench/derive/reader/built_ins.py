"""Python's built-in functions, `math`, and the methods of its containers."""

import ast
import cmath
import functools
import itertools
import math
import operator
import warnings
from collections.abc import Callable, ItemsView, Iterator, KeysView, ValuesView
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib import array_utils

from npbench.derive.core import build
from npbench.derive.core import nodes as n
from npbench.derive.reader import expressions, indexing, iterables, lists, subscripts
from npbench.derive.reader import values as v

if TYPE_CHECKING:
    from npbench.derive.reader.reader import Reader

TABLE: dict[Any, Callable[..., Any]] = {}
# Called as they are, once their arguments are known.
_PLAIN = {
    sorted,
    set,
    frozenset,
    str,
    repr,
    ord,
    chr,
    callable,
    issubclass,
    np.dtype,
    np.issubdtype,
    np.isdtype,
}
_PLAIN |= {np.promote_types, array_utils.normalize_axis_index, array_utils.normalize_axis_tuple}
_MOST_ITEMS = 2000
_MATH = (
    "sqrt exp expm1 log2 log10 log1p sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh hypot"
)
_MATH += " fabs fmod copysign isnan isinf isfinite erf erfc gamma lgamma exp2 cbrt"


def reads(*functions: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def register(handler: Callable[..., Any]) -> Callable[..., Any]:
        TABLE.update(dict.fromkeys(functions, handler))
        return handler

    return register


def only_computes(function: Any) -> bool:
    return any(function is one for one in _PLAIN) or getattr(function, "__module__", "") in (
        "math",
        "itertools",
    )


@dataclass(frozen=True)
class _TooLong(v.Lost):
    """An iterator that may have no end, of which only `zip` can use the start."""

    start: list[Any]


def listed(reader: "Reader", value: Any) -> Any:
    if not isinstance(value, Iterator):
        return list(value) if isinstance(value, KeysView | ValuesView | ItemsView) else value
    items = list(itertools.islice(value, _MOST_ITEMS + 1))
    cause = f"this gives over {_MOST_ITEMS:,} items; loop over a range instead"
    return items if len(items) <= _MOST_ITEMS else _TooLong(reader.scope.place.describe(cause), items)


def method(reader: "Reader", owner: Any, name: str, args: list[Any], keywords: dict[str, Any]) -> Any:
    """Keys and positions must be known; what is stored need not be."""
    if isinstance(owner, str) and name == "format" and any(v.expressions((args, keywords))):
        return v.Message(owner)
    if name in ("sort", "index", "count", "remove") and any(v.expressions(owner)):
        raise reader.refusal(f"`{name}` needs to know the items; use an array")
    known = len(args) if name not in ("insert", "get", "setdefault", "update") else name != "update"
    args = [*map(reader.plain, args[:known]), *reader.scope.settled(args[known:], "item")]
    return listed(
        reader, reader.evaluated(getattr(owner, name), *args, **reader.scope.settled(keywords, "item"))
    )


# Sequences


@reads(range)
def _range(reader: "Reader", *args: Any) -> v.Range:
    given = [0, *args, 1] if len(args) == 1 else [*args, 1][:3]
    return v.Range(*map(reader.integer, given, ("start", "stop", "step")))


@reads(len)
def _len(reader: "Reader", value: Any) -> Any:
    value = reader.unwrapped(value)
    if isinstance(value, v.Instance):
        return reader.call(reader.attribute(value, "__len__"), [])
    if iterables.is_known(value):
        return len(value)
    length = (
        reader.length(value, 0)
        if isinstance(value, n.Expr) and value.ndim
        else iterables.counted(reader, value).length
    )
    return reader.plain_if_constant(length)


@reads(enumerate)
def _enumerate(reader: "Reader", iterable: Any, start: Any = 0) -> Any:
    if iterables.is_known(iterable):
        return [
            (expressions.operate(reader, "add", start, place), item) for place, item in enumerate(iterable)
        ]
    inner, first = iterables.counted(reader, iterable), reader.integer(start, "start")
    counts = first == build.const(0)
    return v.Counted(
        inner.length, lambda at: (build.python("add", at, first), inner.item(at)), (inner, first), counts
    )


@reads(zip)
def _zip(reader: "Reader", *sources: Any, strict: Any = False) -> Any:
    if long := next((one for one in sources if isinstance(one, _TooLong)), None):
        pairs = _zip(reader, *(one.start if isinstance(one, _TooLong) else one for one in sources))
        return pairs if len(pairs) <= _MOST_ITEMS else reader.usable(long)
    if any(map(iterables.is_known, sources)):
        return list(zip(*(iterables.items(reader, source) for source in sources), strict=False))
    inner = [iterables.counted(reader, source) for source in sources]
    length = inner[0].length
    for other in (one.length for one in inner[1:]):
        if not reader.same_length(indexing.value_of(length), indexing.value_of(other)):
            length = build.python("min", length, other)
    return v.Counted(length, lambda at: tuple(one.item(at) for one in inner), tuple(inner))


@reads(reversed)
def _reversed(reader: "Reader", sequence: Any) -> Any:
    if iterables.is_known(sequence):
        return list(reversed(sequence))
    if isinstance(sequence, v.Range) and sequence.step.type.value == 1:
        ends = (build.from_size(indexing.value_of(end) - 1) for end in (sequence.stop, sequence.start))
        return v.Range(*ends, build.const(-1))  # type: ignore[call-arg]
    inner = iterables.counted(reader, sequence)
    last = indexing.value_of(inner.length) - 1
    return v.Counted(
        inner.length, lambda at: inner.item(build.from_size(last - indexing.value_of(at))), (inner,)
    )


def _collect(kind: type, reader: "Reader", iterable: Any = ()) -> Any:
    if kind is list and v.rows_of(iterable):
        return subscripts.get_item(reader, iterable, slice(None))
    if (
        kind is list
        and isinstance(iterable, n.Expr)
        and iterable.ndim == 1
        and not iterable.shape[0].is_constant
    ):
        return lists.from_array(reader, reader.call(np.copy, [iterable]))
    return kind(map(reader.plain_if_constant, iterables.items(reader, iterable)))


TABLE |= {kind: functools.partial(_collect, kind) for kind in (list, tuple)}


@reads(dict)
def _dict(reader: "Reader", items: Any = (), **named: Any) -> dict[Any, Any]:
    pairs = items.items() if isinstance(items, dict) else iterables.items(reader, items)
    return {reader.plain(key): item for key, item in pairs} | named


@reads(slice)
def _slice(reader: "Reader", *parts: Any) -> slice:
    return slice(*parts)


@reads(map)
def _map(reader: "Reader", function: Any, *sources: Any) -> list[Any]:
    return [reader.call(function, list(args)) for args in iterables.items(reader, _zip(reader, *sources))]


@reads(functools.partial)
def _partial(reader: "Reader", function: Any, *args: Any, **keywords: Any) -> Any:
    args, keywords = reader.scope.settled((args, keywords), "argument")
    return v.Partial(function, args, keywords)


@reads(functools.reduce)
def _fold(reader: "Reader", function: Any, iterable: Any, *initial: Any) -> Any:
    return functools.reduce(
        lambda a, b: reader.call(function, [a, b]), iterables.items(reader, iterable), *initial
    )


@reads(functools.wraps)
def _wraps(reader: "Reader", wrapped: Any) -> Any:
    return _unchanged


def _unchanged(function: Any) -> Any:
    return function


TABLE[_unchanged] = lambda reader, function: function
TABLE |= dict.fromkeys(
    (warnings.warn, warnings.simplefilter, np.seterr), lambda reader, *args, **keywords: None
)


@reads(getattr)
def _getattr(reader: "Reader", owner: Any, name: str) -> Any:
    return reader.attribute(owner, name)


@reads(print)
def _print(reader: "Reader", *args: Any, **keywords: Any) -> None:
    raise reader.refusal("a port cannot print; return the value, and print it outside the function")


# Totals


def _total(op: str, function: Any, reader: "Reader", iterable: Any, start: Any) -> Any:
    if not iterables.is_known(iterable):
        array = reader.array(iterable)
        # Python adds in the items' own dtype, where NumPy would widen small integers.
        found = reader.call(function, [array, 0], {} if array.dtype == build.BOOL else {"dtype": array.dtype})
        iterable = [found]
    items = list(iterable)
    if start == (op == "multiply") and items and reader.operand(items[0]).dtype != build.BOOL:
        start, *items = items
    return functools.reduce(functools.partial(expressions.operate, reader, op), items, start)


TABLE[sum] = lambda reader, iterable, start=0: _total("add", np.sum, reader, iterable, start)
TABLE[math.prod] = lambda reader, iterable, start=1: _total("multiply", np.prod, reader, iterable, start)


def _extreme(op: str, reader: "Reader", *args: Any) -> Any:
    if len(args) == 1 and not iterables.is_known(args[0]):
        return reader.call(getattr(np, op), [args[0]])
    items = [reader.unwrapped(one) for one in (args[0] if len(args) == 1 else args)]
    if not any(v.expressions(items)):
        return reader.evaluated({"min": min, "max": max}[op], items)
    return functools.reduce(functools.partial(build.python, op), [_number(reader, item) for item in items])


def _quantified(op: str, reader: "Reader", iterable: Any) -> Any:
    if not iterables.is_known(iterable):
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
    for name in ("exp", "sqrt", "log", "sin", "cos")
}
TABLE |= {getattr(math, name): functools.partial(_to_integer, name) for name in ("floor", "ceil", "trunc")}
TABLE[math.pow] = functools.partial(_math, "power", float)
TABLE[math.radians] = lambda reader, x: expressions.operate(
    reader, "multiply", TABLE[float](reader, x), math.pi / 180
)
TABLE[math.degrees] = lambda reader, x: expressions.operate(
    reader, "multiply", TABLE[float](reader, x), 180 / math.pi
)
TABLE[pow] = lambda reader, base, exp: expressions.binary(reader, ast.Pow(), base, exp)
for _op, (_, _function) in build.OPERATORS.items():
    TABLE[_function] = functools.partial(
        lambda op, reader, *args: expressions.operate(reader, op, *args), _op
    )
