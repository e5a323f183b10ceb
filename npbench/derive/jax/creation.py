"""NumPy's functions that make new arrays."""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from npbench.derive.jax.arithmetic import extreme, operate, to_python
from npbench.derive.jax.containers import is_traced, value_of
from npbench.derive.jax.memory import Array, Layout
from npbench.derive.jax.values import Extent, Refusal, Value, cast, span_of


def converted(thing: Any, dtype: Any) -> Value:
    value = value_of(thing)
    return Value(cast(value.data, value.dtype if dtype is None else dtype), value.extents)


def _array(object: Any, dtype: Any = None, *, copy: bool | None = True, order: str = "K") -> Array:
    value = converted(object, dtype)
    layout = object.layout if isinstance(object, Array) else Layout.CONTIGUOUS
    if not copy and isinstance(object, Array) and object.form.dtype == value.dtype:
        if order in "KA" or (order == "C" and layout == Layout.CONTIGUOUS):
            return object
        return Array.twin(value, object.buffer.family)
    return Array.new(
        value, Layout.CONTIGUOUS if order == "C" or (order == "K" and layout) else Layout.UNKNOWN
    )


def _full(shape: Any, fill_value: Any, dtype: Any = None, order: str = "C") -> Array:
    data = converted(fill_value, dtype).data
    sizes = [_room(size) for size in (shape if isinstance(shape, tuple | list) else [shape])]
    value = Value(jnp.broadcast_to(data, [size for size, _ in sizes]), tuple(extent for _, extent in sizes))
    return Array.new(value, Layout.CONTIGUOUS if order == "C" else Layout.UNKNOWN)


def _room(size: Any) -> tuple[int, Extent | None]:
    """An axis of length `size`, padded if that is traced but bounded."""
    if not (isinstance(size, Value) and span_of(size).high < 2**24):
        return operator.index(size), None
    room = int(span_of(size).high)
    return room, Extent.run(room, to_python(int, size))


def _full_like(a: Any, fill_value: Any, dtype: Any = None) -> Array:
    value = value_of(a)
    data = converted(fill_value, value.dtype if dtype is None else dtype).data
    ordered = not isinstance(a, Array) or a.layout
    layout = Layout.CONTIGUOUS if ordered else Layout.UNKNOWN
    return Array.new(Value(jnp.broadcast_to(data, value.shape), value.extents), layout)


def _ramp(first: jax.Array, step: jax.Array, count: int) -> jax.Array:
    """`first + step * np.arange(count)`, rounded twice as in NumPy. `copysign` keeps XLA from fusing them."""
    positions = jnp.arange(count, dtype=first.dtype)
    return first + (jnp.copysign(step * positions, step) if first.dtype.kind == "f" else step * positions)


def _arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = None) -> Array:
    if stop is None:
        start, stop = 0, start
    first, stride = value_of(start), value_of(step)
    dtype = (
        np.result_type(first.dtype, value_of(stop).dtype, stride.dtype, np.int64) if dtype is None else dtype
    )
    if is_traced((start, stop)) and step == 1 and first.dtype.kind + value_of(stop).dtype.kind == "ii":
        room, extent = _room(extreme(np.maximum, operate(np.subtract, stop, start), 0))
    elif is_traced((start, stop, step)):
        raise Refusal("the length of np.arange depends on the data or a loop")
    else:
        room, extent = max(math.ceil((stop - start) / step), 0), None
    # NumPy takes the step from its first two elements.
    origin, second = cast(first.data, dtype), cast(first.data + stride.data, dtype)
    return Array.new(Value(_ramp(origin, second - origin, room), (extent,)))


def linspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True, dtype: Any = None) -> Array:
    ends = value_of(start), value_of(stop)
    if any(end.ndim for end in ends):
        raise Refusal("np.linspace is traced between numbers only")
    working = np.result_type(*(end.promoted_as for end in ends), 0.0)
    first, last = (cast(end.data, working) for end in ends)
    intervals = lax.optimization_barrier(jnp.asarray(max(num - endpoint, 1), working))
    data = _ramp(first, (last - first) / intervals, num)
    if endpoint and num > 1:
        data = data.at[-1].set(last)
    if dtype is not None:
        data = cast(jnp.floor(data) if np.dtype(dtype).kind in "iu" else data, dtype)
    return Array.new(Value(data))


def _made(data: jax.Array) -> Array:
    return Array.new(Value(data), Layout.CONTIGUOUS)


def _constant_array(fill_value: int) -> Callable[..., Array]:
    return lambda shape, dtype=float, order="C": _full(shape, fill_value, dtype or float, order)


FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.zeros: _constant_array(0),
    np.empty: _constant_array(0),
    np.ones: _constant_array(1),
    np.full: _full,
    np.arange: _arange,
    np.linspace: linspace,
    np.eye: lambda N, M=None, k=0, dtype=float: _made(jnp.eye(N, M, k, dtype)),
    np.identity: lambda n, dtype=float: _made(jnp.eye(n, dtype=dtype)),
    np.indices: lambda dimensions, dtype=int: _made(jnp.indices(tuple(dimensions), dtype)),
    np.array: _array,
    np.asarray: functools.partial(_array, copy=None),
    np.asanyarray: functools.partial(_array, copy=None),
    np.ascontiguousarray: functools.partial(_array, copy=None, order="C"),
    np.asfortranarray: functools.partial(_array, copy=None, order="F"),
    np.copy: lambda a, order="K": _array(a, order=order),
    np.astype: _array,
    np.zeros_like: lambda a, dtype=None: _full_like(a, 0, dtype),
    np.empty_like: lambda prototype, dtype=None: _full_like(prototype, 0, dtype),
    np.ones_like: lambda a, dtype=None: _full_like(a, 1, dtype),
    np.full_like: _full_like,
}
