"""Python's built-in functions and `math`, on values that only the graph knows."""

import functools
import math
import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from npbench.derive.onnx import sequences
from npbench.derive.onnx.calls import are_few, as_python, call_numpy, call_operator
from npbench.derive.onnx.graph import INDEX, Dynamic
from npbench.derive.onnx.library.arithmetic import complex_of, maximum, minimum, where
from npbench.derive.onnx.memory import Array, Heap, List, Stack
from npbench.derive.onnx.merging import number_type
from npbench.derive.onnx.sequences import Items, items_of
from npbench.derive.onnx.tensor import LOWERINGS, Tensor, cast, guard, python_type, tensor
from npbench.errors import Unsupported

_MATH_NAMES = {"pow": "power", **{name: f"arc{name[1:]}" for name in vars(math) if name.startswith("a")}}
_ON_CONSTANTS = {
    abs,
    all,
    any,
    bool,
    complex,
    divmod,
    float,
    int,
    len,
    max,
    min,
    pow,
    round,
    sorted,
    str,
    sum,
}


def is_builtin(function: Any) -> bool:
    return getattr(function, "__module__", None) in ("builtins", "math")


def is_constant(value: Any) -> bool:
    if isinstance(value, tuple | list):
        return all(map(is_constant, value))
    if isinstance(value, dict):
        return is_constant(list(value.values()))
    return not isinstance(value, Tensor | Array | List | Items)


def call_builtin(heap: Heap, function: Any, *args: Any, **keywords: Any) -> Any:
    if function in _ON_CONSTANTS or function.__module__ == "math":
        lowered = args if function is len else heap.lower(args)
        if is_constant([lowered, keywords]) and (function is len or are_few(lowered)):
            return heap.adopt(function(*lowered, **keywords), "a list of constants")
    if function in _BUILTINS:
        return _BUILTINS[function](heap, *args, **keywords)
    name = function.__name__
    lowering = LOWERINGS.get(function) or LOWERINGS.get(getattr(np, _MATH_NAMES.get(name, name), None))
    if function.__module__ != "math" or lowering is None or name in ("remainder", "prod", "isclose"):
        raise Dynamic(f"{name} of values that are computed at run time is not translated")
    result = lowering(*(as_python(tensor(x), float) for x in heap.lower(args)), **keywords)
    return _integer(heap, result) if name in ("floor", "ceil", "trunc") else replace(result, weak=True)


def truth(heap: Heap, value: Any) -> Any:
    """A `bool`, or a scalar tensor of one."""
    if isinstance(value, List | Items):
        value = items_of(heap, value).count
    if isinstance(value, Array | Tensor):
        return as_python(heap.lower(value), bool)
    return bool(value)


def _integer(heap: Heap, x: Any) -> Tensor:
    number = tensor(heap.lower(x))
    if number.dtype.kind == "f" or number.dtype == np.uint64:
        number = guard(
            number, as_python(abs(cast(number, float)) >= 2.0**63), "this integer does not fit in 64 bits"
        )
    return as_python(number, int)


def _round(heap: Heap, number: Any, ndigits: Any = None) -> Any:
    if ndigits is None:
        return _integer(heap, call_numpy(heap, np.round, number))
    if tensor(heap.lower(number)).weak:
        raise Unsupported("Python rounds to decimal places in a way that ONNX cannot")
    return call_numpy(heap, np.round, number, ndigits)


def _stacked(heap: Heap, value: Any) -> Tensor | None:
    """The items as one tensor, if they are those of an array, a range or a list that grew at run time."""
    if isinstance(value, Array):
        return heap.read(value)
    if isinstance(value, range):
        return replace(LOWERINGS[np.arange](value.start, value.stop, value.step), weak=True)
    content = heap.content(value) if isinstance(value, List) else None
    return content.rows if isinstance(content, Stack) else None


def _extreme(
    reduction: Any, of_integers: Any, replaces: Callable[[Any, Any], Any], heap: Heap, *args: Any
) -> Tensor:
    if len(args) == 1 and (rows := _stacked(heap, args[0])) is not None:
        return replace(LOWERINGS[reduction](rows), weak=rows.weak)
    best, *others = map(
        tensor, heap.lower(args if len(args) > 1 else tuple(items_of(heap, args[0]).spelt_out()))
    )
    for other in others:
        dtype, weak = number_type(best, other), best.weak and other.weak
        if dtype is None or best.ndim or other.ndim:
            raise Dynamic("the type of this result depends on which value is chosen")
        if dtype == INDEX:
            best = replace(of_integers(best, other), weak=weak)
        else:
            best = replace(where(replaces(other, best), cast(other, dtype), cast(best, dtype)), weak=weak)
    return best


def _sum(heap: Heap, iterable: Any, start: Any = 0) -> Any:
    if (rows := _stacked(heap, iterable)) is None:
        return functools.reduce(
            functools.partial(call_operator, heap, np.add), items_of(heap, iterable).spelt_out(), start
        )
    dtype = INDEX if rows.dtype == bool else rows.dtype
    return call_operator(heap, np.add, start, replace(LOWERINGS[np.sum](rows, 0, dtype), weak=rows.weak))


def _quantifier(reduction: Any, heap: Heap, iterable: Any) -> Tensor:
    return as_python(LOWERINGS[reduction](heap.lower(iterable)))


def _is_instance(heap: Heap, value: Any, kinds: Any) -> bool:
    if isinstance(value, Tensor):
        return issubclass(python_type(value.dtype) if value.weak else value.dtype.type, kinds)
    return issubclass({Array: np.ndarray, List: list}.get(type(value), type(value)), kinds)


def _complex(heap: Heap, real: Any, imag: Any = 0.0) -> Tensor:
    a, b = (as_python(tensor(x), complex) for x in heap.lower((real, imag)))
    return replace(complex_of(a.real - b.imag, a.imag + b.real), weak=True)


def _log(heap: Heap, *args: Any) -> Tensor:
    return functools.reduce(
        operator.truediv, [LOWERINGS[np.log](as_python(tensor(x), float)) for x in heap.lower(args)]
    )


_BUILTINS: dict[Any, Callable[..., Any]] = {
    abs: lambda heap, x: call_operator(heap, np.absolute, x),
    all: functools.partial(_quantifier, np.all),
    any: functools.partial(_quantifier, np.any),
    bool: truth,
    complex: _complex,
    dict: lambda heap, **items: items,
    divmod: lambda heap, a, b: tuple(
        call_operator(heap, ufunc, a, b) for ufunc in (np.floor_divide, np.remainder)
    ),
    enumerate: lambda heap, items, start=0: sequences.enumerated(items_of(heap, items), start),
    float: lambda heap, x: as_python(heap.lower(x), float),
    int: _integer,
    isinstance: _is_instance,
    len: lambda heap, x: items_of(heap, x).count,
    list: lambda heap, items=(): heap.new_list(items_of(heap, items).spelt_out()),
    math.log: _log,
    max: functools.partial(_extreme, np.max, maximum, operator.gt),
    min: functools.partial(_extreme, np.min, minimum, operator.lt),
    pow: lambda heap, base, exponent: call_operator(heap, np.power, base, exponent),
    range: lambda heap, *limits: sequences.make_range(*heap.lower(limits)),
    reversed: lambda heap, items: sequences.backwards(items_of(heap, items)),
    round: _round,
    slice: lambda heap, *limits: slice(*heap.lower(limits)),
    sum: _sum,
    tuple: lambda heap, items=(): tuple(items_of(heap, items).spelt_out()),
    zip: lambda heap, *columns, strict=False: sequences.zipped(*(items_of(heap, items) for items in columns)),
}
