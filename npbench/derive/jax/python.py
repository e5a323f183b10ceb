"""Python's built-ins, `math`, and the attributes and subscripts of traced objects."""

import functools
import math
import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax.scipy import special

from npbench.derive.jax import functions, indexing, views
from npbench.derive.jax.arithmetic import apply, assign, either, extreme, operate, to_python, truth
from npbench.derive.jax.containers import (
    Dict,
    List,
    Stack,
    Steps,
    array_of,
    check_changeable,
    is_traced,
    result,
    value_of,
)
from npbench.derive.jax.memory import Array
from npbench.derive.jax.values import NUMBERS, PYTHON_TYPES, Refusal, Value, cast, span_of

_LISTABLE = 256  # the most items that are traced one by one


def compute(ufunc: np.ufunc, function: Callable[..., Any], *operands: Any) -> Any:
    """An operator, which is `ufunc` on arrays and `function` in Python."""
    if any(isinstance(operand, Stack) for operand in operands):
        raise Refusal("a list from a long loop can only be indexed, looped over or made into an array")
    if ufunc is np.matmul:
        return functions.call(ufunc, list(operands), {})
    if any(isinstance(operand, Array | Value) for operand in operands):
        if not any(isinstance(o, Array) for o in operands) and any(
            isinstance(o, list | tuple) for o in operands
        ):
            raise Refusal("the length of a list or tuple depends on the data or a loop")
        return operate(ufunc, *operands)
    return _adopted(function(*operands))


def _adopted(thing: Any) -> Any:
    """What Python computed while tracing, as the kernel's own."""
    if isinstance(thing, np.ndarray):
        return Array.new(Value(jnp.asarray(thing)))
    return List(thing) if type(thing) is list else thing


def _add(a: Any, b: Any) -> Any:
    return compute(np.add, operator.add, a, b)


def _subtract(a: Any, b: Any) -> Any:
    return compute(np.subtract, operator.sub, a, b)


def _multiply(a: Any, b: Any) -> Any:
    return compute(np.multiply, operator.mul, a, b)


def _divmod(a: Any, b: Any) -> tuple[Any, Any]:
    return compute(np.floor_divide, operator.floordiv, a, b), compute(np.remainder, operator.mod, a, b)


def steps_of(thing: Any) -> Steps:
    if isinstance(thing, Steps):
        return thing
    if isinstance(thing, range):
        return Steps(len(thing), lambda n: _add(thing.start, _multiply(n, thing.step)))
    if isinstance(thing, Array | Stack):
        rows = thing.array() if isinstance(thing, Stack) else thing
        return Steps(rows.form.length(0), functools.partial(_row, thing, rows))
    items = thing if isinstance(thing, list) else list(thing)
    if len(items) > _LISTABLE and len(kinds := set(map(type, items))) == 1 and kinds <= {int, float, complex}:
        stack = Stack()
        stack.chunks.append(array_of(items))
        return steps_of(stack)
    return Steps(len(items), items.__getitem__, literal=True)


def _row(source: Array | Stack, rows: Array, index: Any) -> Any:
    row = indexing.get(rows, index)
    return (
        replace(row, weak=True)
        if isinstance(source, Stack) and source.weak and isinstance(row, Value)
        else row
    )


def items_of(thing: Any) -> list[Any]:
    if isinstance(thing, list | tuple):
        return list(thing)
    steps = steps_of(thing)
    if operator.index(steps.count) > _LISTABLE and is_traced(thing):
        raise Refusal(f"a sequence of {steps.count} items is too long to trace one by one")
    return [steps.item(position) for position in range(operator.index(steps.count))]


def _range(*bounds: Any) -> Steps:
    bounds = tuple(to_python(int, bound) for bound in bounds)
    start, stop, step = (0, *bounds, 1) if len(bounds) == 1 else (*bounds, 1)[:3]
    stride = span_of(step)
    direction = 1 if stride.low > 0 else -1 if stride.high < 0 else replace(apply(np.sign, step), weak=True)
    count = _multiply(_subtract(stop, start), direction)
    if stride.low != stride.high or stride.size != 1:
        count = _add(_divmod(_subtract(count, 1), _multiply(step, direction))[0], 1)

    def item(position: Any) -> Any:
        number = _add(start, _multiply(position, step))
        if not (isinstance(number, Value) and isinstance(direction, int)):
            return number
        first, end = span_of(start), span_of(stop)
        limits = (first.low, end.high - 1) if direction > 0 else (end.low + 1, first.high)
        return replace(number, span=span_of(number).within(*limits))

    count = extreme(np.maximum, count, 0)
    return Steps(count if span_of(count).terms else span_of(count).offset, item)


def _enumerate(iterable: Any, start: int = 0) -> Steps:
    steps = steps_of(iterable)
    return replace(steps, item=lambda n: (_add(n, start), steps.item(n)))


def _zip(*iterables: Any, strict: bool = False) -> Steps:
    parts = [steps_of(iterable) for iterable in iterables]
    count = functools.reduce(functools.partial(extreme, np.minimum), [part.count for part in parts])
    literal = any(part.literal for part in parts)
    return Steps(
        operator.index(count) if literal else count, lambda n: tuple(p.item(n) for p in parts), literal
    )


def _reversed(sequence: Any) -> Any:
    if isinstance(sequence, range):
        return sequence[::-1]
    steps = steps_of(sequence)
    return replace(steps, item=lambda n: steps.item(_subtract(_subtract(steps.count, 1), n)))


def _ndindex(*shape: Any) -> Steps:
    sizes = [operator.index(size) for size in (shape[0] if isinstance(shape[0], tuple) else shape)]

    def item(position: Any) -> tuple[Any, ...]:
        strides = [math.prod(sizes[axis + 1 :]) for axis in range(len(sizes))]
        return tuple(
            _divmod(_divmod(position, stride)[0], size)[1]
            for stride, size in zip(strides, sizes, strict=True)
        )

    return Steps(math.prod(sizes), item)


def _extreme(ufunc: np.ufunc, *items: Any) -> Any:
    if len(items) == 1 and isinstance(items[0], Array | Stack):
        value = value_of(items[0])
        # Python passes over a NaN, unless it comes first.
        first = indexing.get(array_of(items[0]), 0)
        rest = functions.call(np.where, [apply(np.equal, value, value), value, first], {})
        return replace(functions.call(ufunc.reduce, [rest], {}), weak=getattr(items[0], "weak", False))
    return functools.reduce(
        functools.partial(extreme, ufunc), items if len(items) > 1 else items_of(items[0])
    )


def _sum(iterable: Any, start: Any = 0) -> Any:
    if not isinstance(iterable, Array | Stack):
        return functools.reduce(_add, items_of(iterable), start)
    dtype = value_of(iterable).dtype
    total = functions.call(np.sum, [iterable, 0, int if dtype.kind == "b" else dtype], {})
    return _add(start, replace(total, weak=True) if getattr(iterable, "weak", False) else total)


def _quantifier(function: Callable[..., Any], iterable: Any) -> Value:
    items = iterable if isinstance(iterable, Array | Stack) else items_of(iterable)
    return to_python(bool, functions.call(function, [array_of(items)], {}))


def _round(number: Any, ndigits: None = None) -> Value:
    if ndigits is not None:
        raise Refusal("round with digits works on decimals; use np.round")
    return to_python(int, apply(np.rint, number) if value_of(number).dtype.kind == "f" else number)


def _isinstance(thing: Any, types: Any) -> bool:
    if isinstance(thing, Value):
        return issubclass(PYTHON_TYPES[thing.dtype.kind] if thing.weak else thing.dtype.type, types)
    stands_for = np.ndarray if isinstance(thing, Array) else list if isinstance(thing, Stack) else type(thing)
    return issubclass(stands_for, types)


def _real(function: Callable[..., Any], kind: type = float) -> Callable[..., Value]:
    """A function of `math`, which works on Python floats."""
    return lambda *numbers: to_python(
        kind, Value(function(*(cast(value_of(n).data, float) for n in numbers)))
    )


_SAME_IN_JAX = """
    acos acosh asin asinh atan atan2 atanh cbrt copysign cos cosh degrees exp exp2 expm1 fabs fmod hypot log10
    log1p log2 pow radians sin sinh sqrt tan tanh
"""

# What to do when an argument is traced. Otherwise Python itself gives the answer.
_BUILT_INS: dict[Any, Callable[..., Any]] = {
    **{kind: functools.partial(to_python, kind) for kind in (bool, int, float)},
    **{getattr(math, name): _real(getattr(jnp, name)) for name in _SAME_IN_JAX.split()},
    **{getattr(math, name): _real(getattr(jnp, name), int) for name in ("ceil", "floor", "trunc")},
    **{getattr(math, name): _real(getattr(jnp, name), bool) for name in ("isfinite", "isinf", "isnan")},
    math.erf: _real(special.erf),
    math.erfc: _real(special.erfc),
    math.lgamma: _real(special.gammaln),
    math.log: _real(lambda x, base=None: jnp.log(x) if base is None else jnp.log(x) / jnp.log(base)),
    complex: lambda real, imag=0: _add(to_python(complex, real), _multiply(to_python(complex, imag), 1j)),
    abs: functools.partial(operate, np.absolute),
    pow: lambda base, exp: operate(np.power, base, exp),
    divmod: _divmod,
    round: _round,
    min: functools.partial(_extreme, np.minimum),
    max: functools.partial(_extreme, np.maximum),
    sum: _sum,
    any: functools.partial(_quantifier, np.any),
    all: functools.partial(_quantifier, np.all),
    len: lambda sized: len(sized) if isinstance(sized, list | tuple | dict) else steps_of(sized).count,
    range: _range,
    slice: slice,
    isinstance: _isinstance,
    list: lambda iterable: iterable if isinstance(iterable, Stack) else List(items_of(iterable)),
    tuple: lambda iterable: tuple(items_of(iterable)),
}
_ALWAYS: dict[Any, Callable[..., Any]] = {
    enumerate: _enumerate,
    zip: _zip,
    reversed: _reversed,
    np.ndindex: _ndindex,
    dict: lambda *items, **named: Dict(dict(*items, **named)),
}


def call(function: Any, args: list[Any], keywords: dict[str, Any]) -> Any:
    if isinstance(function, _Method):
        return _adopted(function.call(*args, **keywords))
    if function in _ALWAYS:
        return _ALWAYS[function](*args, **keywords)
    if function in _BUILT_INS and is_traced((args, keywords)):
        return _BUILT_INS[function](*args, **keywords)
    pure = (
        function in _BUILT_INS or function in (sorted, str) or getattr(function, "__module__", "") == "math"
    )
    if pure and not is_traced((args, keywords)):
        return _adopted(function(*args, **keywords))
    return _adopted(functions.call(function, args, keywords))


class _Method:
    def __init__(self, call: Callable[..., Any]) -> None:
        self.call = call


def _shape(sizes: tuple[Any, ...]) -> Any:
    """The arguments of a method that takes a tuple, or its items one by one."""
    return sizes[0] if len(sizes) == 1 and isinstance(sizes[0], list | tuple) else sizes


def _numpy(function: Callable[..., Any], *args: Any, **keywords: Any) -> Any:
    return functions.call(function, list(args), keywords)


_PROPERTIES: dict[str, Callable[[Any], Any]] = {
    "T": views.transpose,
    "mT": functools.partial(_numpy, np.matrix_transpose),
    "dtype": lambda a: value_of(a).dtype,
    "itemsize": lambda a: value_of(a).dtype.itemsize,
    **{
        name: functools.partial(_numpy, getattr(np, name))
        for name in ("shape", "size", "ndim", "real", "imag")
    },
}
_SAME_AS_FUNCTIONS = """
    all any argmax argmin argsort clip conj conjugate cumprod cumsum diagonal dot max mean min nonzero prod ravel
    repeat round searchsorted squeeze std sum swapaxes take trace var
"""
_METHODS: dict[str, Callable[..., Any]] = {
    **{name: functools.partial(_numpy, getattr(np, name)) for name in _SAME_AS_FUNCTIONS.split()},
    "astype": lambda a, dtype, copy=True: _like(a, _numpy(np.array, a, dtype, copy=copy or None)),
    "copy": lambda a, order="C": _like(a, _numpy(np.copy, a, order)),
    "flatten": lambda a, order="C": _numpy(np.copy, views.ravel(a, order)),
    "reshape": lambda a, *sizes, order="C": views.reshape(a, _shape(sizes), order),
    "transpose": lambda a, *axes: views.transpose(a, _shape(axes) or None),
    "item": lambda a: to_python(PYTHON_TYPES[value_of(a).dtype.kind], a),
    "fill": assign,
    "sort": lambda a, *args, **keywords: assign(a, _numpy(np.sort, a, *args, **keywords)),
}
_READING = ("copy", "get", "items", "keys", "values")
_CHANGING = ("append", "extend", "insert", "pop", "reverse", "clear", "update", "setdefault")


def _like(original: Any, array: Array) -> Any:
    return array if isinstance(original, Array) else result(array.read())


def attribute(thing: Any, name: str) -> Any:
    if isinstance(thing, Array | Value) or (isinstance(thing, NUMBERS) and name in _METHODS):
        if name in _PROPERTIES:
            return _PROPERTIES[name](thing)
        if name in _METHODS:
            return _Method(functools.partial(_METHODS[name], thing))
        raise Refusal(f".{name} cannot be traced")
    if isinstance(thing, list | dict | Stack):
        if name not in (("append",) if isinstance(thing, Stack) else _READING + _CHANGING):
            raise Refusal(f".{name} of a list or dict cannot be traced")
        if name in _CHANGING:
            check_changeable(thing)
        method = getattr(thing, name)
        return _Method(lambda iterable: method(items_of(iterable))) if name == "extend" else _Method(method)
    found = getattr(thing, name)
    if isinstance(found, np.ndarray):
        raise Refusal(f"the array .{name} would be compiled in as a constant; pass it as an argument")
    return found


def get_item(thing: Any, index: Any) -> Any:
    if isinstance(thing, Array | Value):
        return indexing.get(array_of(thing), index)
    if isinstance(thing, Stack):
        if isinstance(index, slice):
            raise Refusal("a list from a long loop cannot be sliced; make it an array first")
        return _row(thing, thing.array(), index)
    if thing is np.mgrid or thing is np.ogrid:
        return _grid(index, dense=thing is np.mgrid)
    if thing is np.r_ or thing is np.c_:
        raise Refusal("np.r_ and np.c_ cannot be traced; use np.concatenate")
    if isinstance(thing, dict) and is_traced(index):
        raise Refusal("the key of a dict depends on the data or a loop")
    if isinstance(index, Value) and isinstance(thing, list | tuple):
        if len({(value_of(item).dtype, value_of(item).weak, value_of(item).ndim) for item in thing}) > 1:
            return functools.reduce(
                functools.partial(_pick, index, thing), range(1, len(thing)), _number(thing[0])
            )
        return replace(_number(indexing.get(array_of(thing), index)), weak=value_of(thing[0]).weak)
    return _adopted(thing[index]) if isinstance(index, slice) else thing[index]


def _number(thing: Any) -> Value:
    if not isinstance(thing, (*NUMBERS, Value)):
        raise Refusal("a list of arrays is indexed by the data or in a long loop; stack them into one array")
    return value_of(thing)


def _pick(index: Value, items: Any, chosen: Value, position: int) -> Value:
    return either(
        truth(operate(np.equal, _divmod(index, len(items))[1], position)), _number(items[position]), chosen
    )


def _grid(index: Any, dense: bool) -> Any:
    axes = [
        _numpy(np.linspace, s.start, s.stop, int(abs(s.step)))
        if isinstance(s.step, complex)
        else _numpy(np.arange, 0 if s.start is None else s.start, s.stop, s.step or 1)
        for s in (index if isinstance(index, tuple) else (index,))
    ]
    if not isinstance(index, tuple):
        return axes[0]
    dtype = np.result_type(*(axis.form.dtype for axis in axes))
    grids = _numpy(
        np.meshgrid, *(_numpy(np.array, axis, dtype) for axis in axes), indexing="ij", sparse=not dense
    )
    return _numpy(np.stack, grids) if dense else tuple(grids)


def set_item(thing: Any, index: Any, source: Any) -> None:
    if isinstance(thing, Array):
        indexing.put(thing, index, source)
        return
    check_changeable(thing)
    if is_traced(index) or isinstance(thing, Stack):
        raise Refusal("a list or dict changes at a place that depends on the data or a loop; use an array")
    thing[index] = source
