"""Ufuncs and operators, in the dtypes that NumPy or Python would choose."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from npbench.derive.jax import spans
from npbench.derive.jax.containers import is_traced, value_of
from npbench.derive.jax.memory import TRACE, Array, Layout
from npbench.derive.jax.padding import aligned, axes_of, broadcast
from npbench.derive.jax.values import NUMBERS, PYTHON_TYPES, Refusal, Value, cast, span_of

_COMPARISONS = (np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal)
_BITWISE = (np.bitwise_and, np.bitwise_or, np.bitwise_xor)
_GROWING = (np.add, np.subtract, np.multiply, np.power, np.left_shift)


def apply(ufunc: np.ufunc, *operands: Any, dtype: Any = None) -> Any:
    """`ufunc(*operands)`."""
    values = [value_of(operand) for operand in operands]
    *inputs, output = _loop_dtypes(ufunc, values, dtype)
    datas, extents = broadcast(values)
    datas = [cast(data, wanted) for data, wanted in zip(datas, inputs, strict=True)]
    data = cast(_compute(ufunc, datas, operands[-1], values), output)
    key = (ufunc, output, *(value.key for value in values)) if output.kind == "b" else object()
    if data.ndim:
        ordered = all(operand.layout for operand in operands if isinstance(operand, Array))
        return Array.new(Value(data, extents, key=key), Layout.CONTIGUOUS if ordered else Layout.UNKNOWN)
    span = None
    if len(values) == 2 and all(kind in "iu" for kind in (output.kind, *(v.dtype.kind for v in values))):
        span = spans.combine(ufunc.__name__, *map(span_of, values))
        limits = np.iinfo(output)
        wraps = span.low < limits.min or span.high > limits.max
        if wraps and (output != np.int64 or math.isfinite(span.size)):
            span = None
    return Value(data, span=span, key=key)


def _loop_dtypes(ufunc: np.ufunc, values: Sequence[Value], dtype: Any) -> tuple[np.dtype, ...]:
    if ufunc.nout != 1 or not hasattr(jnp, ufunc.__name__):
        raise Refusal(f"np.{ufunc.__name__} has no counterpart in JAX")
    weak = [v.weak and v.dtype.kind != "b" and not all(other.weak for other in values) for v in values]
    if ufunc in _COMPARISONS and all(value.dtype.kind in "iub" for value in values):
        weak = [False] * len(values)  # `bytes < 300` is true, not an overflow.
    given = [PYTHON_TYPES[v.dtype.kind] if w else v.dtype for v, w in zip(values, weak, strict=True)]
    if dtype is None:
        return ufunc.resolve_dtypes((*given, None))
    return ufunc.resolve_dtypes((*given, None), signature=(*[None] * len(given), np.dtype(dtype)))


def _compute(ufunc: np.ufunc, datas: list[jax.Array], last: Any, values: Sequence[Value]) -> jax.Array:
    known = isinstance(last, NUMBERS) and not np.iscomplexobj(last)
    if ufunc is np.power and known and last == 0.5:
        return jnp.sqrt(datas[0])
    if ufunc is np.power and known and abs(last) <= 64 and last == int(last):
        return lax.integer_pow(datas[0], int(last))
    if ufunc is np.floor_divide and datas[0].dtype.kind in "iu" and not (known and last):
        return jnp.where(datas[1] == 0, 0, jnp.floor_divide(*datas))
    if ufunc is np.true_divide and all(value.dtype.kind in "iu" for value in values):
        # XLA multiplies by the reciprocal of a scalar, and then `int(49 / 49)` is 0.
        top, bottom = jnp.broadcast_arrays(*datas)
        return top / lax.optimization_barrier(bottom)
    return getattr(jnp, ufunc.__name__)(*datas)


def operate(ufunc: np.ufunc, *operands: Any) -> Any:
    """An operator. Between Python numbers it follows Python, whose integers do not overflow."""
    if not all(isinstance(o, Value) and o.weak or type(o) in PYTHON_TYPES.values() for o in operands):
        return apply(ufunc, *operands)
    if ufunc not in _BITWISE:
        operands = tuple(to_python(int, o) if value_of(o).dtype.kind == "b" else o for o in operands)
    if ufunc is np.power and isinstance(operands[1], int) and operands[1] < 0:
        operands = (operands[0], float(operands[1]))
    value = replace(apply(ufunc, *operands), weak=True)
    if value.dtype.kind == "i" and ufunc in _GROWING and span_of(value).size >= 2**63:
        _check_overflow(ufunc, *map(value_of, operands))
    return value


def _check_overflow(ufunc: np.ufunc, a: Value, b: Value) -> None:
    if ufunc in (np.add, np.subtract) and min(span_of(a).size, span_of(b).size) < 2**32:
        return  # a counter
    x, y = cast(a.data, float), cast(b.data, float)
    estimate = x * 2.0**y if ufunc is np.left_shift else getattr(jnp, ufunc.__name__)(x, y)
    outside = abs(estimate) >= 2.0**63
    TRACE.get().forbid(outside | (y < 0) if ufunc is np.power else outside, "a Python integer leaves 64 bits")


def to_python(kind: type, thing: Any) -> Any:
    """`int(thing)`, `float(thing)`, `bool(thing)` or `complex(thing)`."""
    if not is_traced(thing):
        return kind(thing)
    value = value_of(thing)
    span = span_of(value) if kind is int and value.dtype.kind in "iub" else None
    if kind is int and value.dtype == np.uint64:
        TRACE.get().forbid(value.data >= np.uint64(2**63), "a Python integer leaves 64 bits")
    return Value(cast(value.data.reshape(()), kind), weak=True, span=span)


def truth(thing: Any) -> bool | jax.Array:
    """`bool(thing)`, traced if it depends on the data."""
    return to_python(bool, thing).data if isinstance(thing, Value | Array) else bool(thing)


def assign(target: Array, source: Any) -> None:
    """`target[...] = source`."""
    form = target.form
    data = aligned(value_of(source), axes_of(form))
    data = data.reshape(data.shape[max(data.ndim - form.ndim, 0) :])
    target.write(jnp.broadcast_to(cast(data, form.dtype), form.shape))


def where(condition: Any, a: Any, b: Any) -> Array:
    values = [value_of(thing) for thing in (condition, a, b)]
    dtype = np.result_type(values[1].promoted_as, values[2].promoted_as)
    (mask, x, y), extents = broadcast(values)
    return Array.new(Value(jnp.where(mask, cast(x, dtype), cast(y, dtype)), extents))


def joint_type(a: Any, b: Any) -> tuple[np.dtype, bool]:
    """The dtype of a scalar that is either `a` or `b`, and whether it is a Python number."""
    dtype = np.result_type(*(PYTHON_TYPES[v.dtype.kind](0) if v.weak else v.dtype for v in (a, b)))
    if any(not v.weak and v.dtype != dtype for v in (a, b)):
        raise Refusal(f"a number is {a.dtype} or {b.dtype}, depending on the data")
    return dtype, a.weak and b.weak


def either(condition: jax.Array, a: Value, b: Value) -> Value:
    """The scalar `a if condition else b`."""
    dtype, weak = joint_type(a, b)
    span = None
    if dtype.kind in "iu":
        x, y = span_of(a), span_of(b)
        span = spans.Span.unknown(object(), min(x.low, y.low), max(x.high, y.high))
    data = jnp.where(condition, held_in(dtype, a, condition), held_in(dtype, b, ~condition))
    return Value(data, weak=weak, span=span)


def held_in(dtype: np.dtype, number: Value, used: Any = True) -> jax.Array:
    """A scalar in the dtype that it shares with others, which must not change it where it is `used`."""
    data = cast(number.data, dtype)
    if number.weak and dtype.kind in "iu" and dtype != np.int64:
        span, limits = span_of(number), np.iinfo(dtype)
        if span.low < limits.min or span.high > limits.max:
            changed = (cast(data, np.int64) != number.data) | ((number.data < 0) & (limits.min == 0))
            TRACE.get().forbid(changed & used, f"a Python integer does not fit in {dtype}")
    return data


def extreme(ufunc: np.ufunc, a: Any, b: Any) -> Any:
    """Python's `min(a, b)` or `max(a, b)`, which keep `a` unless `b` compares better."""
    if not is_traced((a, b)):
        return min(a, b) if ufunc is np.minimum else max(a, b)
    x, y = value_of(a), value_of(b)
    if x.ndim or y.ndim:
        raise Refusal("min and max are traced for numbers only")
    span = None
    if x.dtype.kind in "iu" and y.dtype.kind in "iu":
        span = spans.combine(ufunc.__name__, span_of(x), span_of(y))
        if x.weak and y.weak and span in (span_of(x), span_of(y)):
            return a if span == span_of(x) else b
    value = either(apply(np.less if ufunc is np.minimum else np.greater, y, x).data, y, x)
    return replace(value, span=span)
