"""Subscripts. Integers and slices make views; masks and arrays of indices make copies."""

import math
from dataclasses import dataclass, replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from npbench.derive.jax.arithmetic import assign, either, extreme, operate, to_python
from npbench.derive.jax.containers import is_traced, value_of
from npbench.derive.jax.memory import TRACE, Array, Layout, Lens
from npbench.derive.jax.padding import broadcast, full, moved, packed
from npbench.derive.jax.values import Extent, Refusal, Value, cast, span_of

# The most elements that slices with bounds taken from the data may be padded to, over all iterations.
_PADDING_LIMIT = 2e9
_ALL = slice(None)


@dataclass(frozen=True)
class _Window:
    """What an integer or a slice takes from one axis."""

    start: Any
    size: int
    step: int = 1
    kept: bool = True
    extent: Extent | None = None


def get(array: Array, index: Any) -> Value | Array:
    parts = _parts(array, index)
    view = _view(array, parts)
    if not view.form.ndim and not any(part is ... for part in _as_tuple(index)):
        return view.read()
    return Array.new(view.read()) if any(map(_is_advanced, parts)) else view


def put(array: Array, index: Any, source: Any) -> None:
    assign(select(array, index), source)


def select(array: Array, index: Any) -> Array:
    """The elements at `index` as something to write to, whatever the kind of index."""
    return _view(array, _parts(array, index))


def _as_tuple(index: Any) -> tuple[Any, ...]:
    return index if isinstance(index, tuple) else (index,)


def _parts(array: Array, index: Any) -> list[Any]:
    """The index as integers, slices, None and values, with all axes spelt out."""
    parts = [p if p is None or p is ... or isinstance(p, slice) else _position(p) for p in _as_tuple(index)]
    missing = array.form.ndim - sum(map(_width, parts))
    at = next((n for n, part in enumerate(parts) if part is ...), len(parts))
    return [*parts[:at], *[_ALL] * missing, *parts[at + 1 :]]


def _position(part: Any) -> int | Value:
    if isinstance(part, int | np.integer) and not isinstance(part, bool):
        return int(part)
    value = value_of(part)
    if not value.ndim and value.dtype.kind == "b":
        raise Refusal("a single boolean as an index adds an axis of varying length")
    return value if value.ndim else to_python(int, value)


def _width(part: Any) -> int:
    if part is None or part is ...:
        return 0
    return part.ndim if _is_mask(part) else 1


def _is_advanced(part: Any) -> bool:
    return isinstance(part, Value) and part.ndim > 0


def _is_mask(part: Any) -> bool:
    return _is_advanced(part) and part.dtype.kind == "b"


def _view(array: Array, parts: list[Any]) -> Array:
    advanced = [n for n, part in enumerate(parts) if _is_advanced(part)]
    if not advanced:
        return _basic(array, parts)
    # Integers count as arrays of indices here, and NumPy moves the new axes first if those lie apart.
    picks = [n for n, part in enumerate(parts) if isinstance(part, int | Value)]
    if len(advanced) == 1 and _is_mask(parts[advanced[0]]) and picks[-1] - picks[0] < len(picks):
        n, mask = advanced[0], parts[advanced[0]]
        base = _basic(array, [*parts[:n], *[_ALL] * mask.ndim, *parts[n + 1 :]])
        return base.view(_masked(base.form, n - picks.index(n), mask))
    slices: list[Any] = []
    arrays: list[Value | None] = []
    for n, part in enumerate(parts):
        slices += [_ALL] * _width(part) if n in picks else [part]
        arrays += nonzero(part) if _is_mask(part) else [value_of(part)] if n in picks else [None]
    base = _basic(array, slices)
    return base.view(_gathered(base.form, arrays))


def nonzero(mask: Value) -> list[Value]:
    """The indices of the true elements, for each axis."""
    extent = Extent.scattered(cast(full(mask), bool).ravel(), mask.key)
    return [Value(lax.broadcasted_iota(np.int64, mask.shape, n).ravel(), (extent,)) for n in range(mask.ndim)]


def _masked(form: Value, axis: int, mask: Value) -> Lens:
    """The masked axes become one, on which the elements that are left out count as padding."""
    end = axis + mask.ndim
    if mask.ndim == 1:
        valid = moved(mask, 0, (form.shape[axis], form.extents[axis])).data
        own = form.extents[axis]
        extent = Extent.scattered(valid & own.valid, (mask.key, own.key)) if own else None
    elif any(form.extents[axis:end]):
        raise Refusal("a mask with several axes needs an array of fixed shape")
    else:
        valid, extent = full(mask).ravel(), None
    extent = extent or Extent.scattered(valid, mask.key)
    shape = (*form.shape[:axis], valid.size, *form.shape[end:])
    extents = (*form.extents[:axis], extent, *form.extents[end:])
    chosen = lax.broadcast_in_dim(extent.valid, shape, (axis,)).reshape(form.shape)
    return Lens(
        lambda base: Value(base.data.reshape(shape), extents),
        lambda base, data: jnp.where(chosen, data.reshape(form.shape), base.data),
    )


def _gathered(form: Value, arrays: list[Value | None]) -> Lens:
    """Arrays of indices, with None for the axes that are taken whole."""
    axes = [axis for axis, indices in enumerate(arrays) if indices is not None]
    datas, own = broadcast([indices for indices in arrays if indices is not None])
    picked = Value(jnp.broadcast_arrays(*datas)[0], own)
    others = [extent for axis, extent in enumerate(form.extents) if axis not in axes]
    at = axes[0] if axes[-1] - axes[0] < len(axes) else 0
    extents = (*others[:at], *picked.extents, *others[at:])
    index: list[Any] = [_ALL] * form.ndim
    for axis, data in zip(axes, datas, strict=True):
        index[axis] = cast(data, np.int64)
        if extent := form.extents[axis]:
            ranks = jnp.where(index[axis] < 0, index[axis] + extent.count.data, index[axis])
            index[axis] = jnp.take(extent.positions(), ranks, mode="clip")

    def scatter(base: Value, data: jax.Array) -> jax.Array:
        places = list(index)
        if (valid := picked.mask(tuple(range(picked.ndim)))) is not None:
            places[axes[0]] = jnp.where(valid, places[axes[0]], form.shape[axes[0]])
        if jax.default_backend() != "cpu":
            # Of equal indices the last wins in NumPy, but any may win on a GPU: make them all write the same.
            order = jnp.arange(data.size).reshape(data.shape)
            last = jnp.zeros(form.shape, order.dtype).at[tuple(places)].max(order, mode="drop")
            data = data.ravel()[last[tuple(places)]]
        return base.data.at[tuple(places)].set(data, mode="drop")

    return Lens(lambda base: Value(base.data.at[tuple(index)].get(mode="clip"), extents), scatter)


def _basic(array: Array, parts: list[Any]) -> Array:
    real = [part for part in parts if part is not None]
    for axis, part in enumerate(real):
        if array.form.extents[axis] and not _is_whole(part):
            array = array.view(_packing(array.form, axis))
    form = array.form
    windows = [_window(part, form, axis) for axis, part in enumerate(real)]
    following = iter(windows)
    kept = [w for w in (_Window(0, 1) if p is None else next(following) for p in parts) if w.kept]
    shape, extents = tuple(w.size for w in kept), tuple(w.extent for w in kept)
    starts = [w.start if isinstance(w.start, jax.Array) else np.int64(w.start) for w in windows]
    sizes = [w.size for w in windows]
    reach = [(w.size - 1) * abs(w.step) + 1 if w.size else 0 for w in windows]
    steps = tuple(slice(None, None, w.step) for w in windows)
    strided = any(w.step != 1 for w in windows)

    def block(data: jax.Array) -> jax.Array:
        if any(isinstance(start, jax.Array) for start in starts):
            return lax.dynamic_slice(data, starts, reach, allow_negative_indices=False)
        return lax.slice(data, starts, [start + n for start, n in zip(starts, reach, strict=True)])

    def take(base: Value) -> Value:
        return Value((block(base.data)[steps] if strided else block(base.data)).reshape(shape), extents)

    def replace_block(base: Value, data: jax.Array) -> jax.Array:
        if (valid := Value(data, extents).mask(tuple(range(data.ndim)))) is not None:
            data = jnp.where(valid, data, take(base).data)
        data = block(base.data).at[steps].set(data.reshape(sizes)) if strided else data.reshape(sizes)
        return lax.dynamic_update_slice(base.data, data, starts, allow_negative_indices=False)

    return array.view(Lens(take, replace_block), _layout(array, windows))


def _is_whole(part: Any) -> bool:
    return isinstance(part, slice) and part.start is None and part.stop is None and part.step is None


def _packing(form: Value, axis: int) -> Lens:
    extents = packed(form, axis).extents

    def unpack(base: Value, data: jax.Array) -> jax.Array:
        return moved(Value(data, extents), axis, (form.shape[axis], form.extents[axis])).data

    return Lens(lambda base: packed(base, axis), unpack)


def _layout(array: Array, windows: list[_Window]) -> Layout:
    if any(window.step < 0 for window in windows):
        return Layout.UNKNOWN
    first = next((axis for axis, window in enumerate(windows) if window.kept), len(windows))
    sizes = tuple(window.size for window in windows[first + 1 :])
    gapless = sizes == array.form.shape[first + 1 :] and all(w.step == 1 and not w.extent for w in windows)
    return array.layout if gapless else min(array.layout, Layout.C_ORDER)


def _window(part: Any, form: Value, axis: int) -> _Window:
    room, length = form.shape[axis], form.length(axis)
    if _is_whole(part):
        return _Window(0, room, extent=form.extents[axis])
    if not isinstance(part, slice):
        position = _from_front(part, length)
        # Out of range only on the side of an `if` that is not taken.
        start = position.data if isinstance(position, Value) else min(max(position, 0), room - 1)
        return _Window(start, 1, kept=False)
    if not is_traced((part, length)):
        picks = range(room)[part]
        return _Window(min(picks[0], picks[-1]) if picks else 0, len(picks), picks.step)
    step = 1 if part.step is None else to_python(int, part.step)
    start, stop = (None if n is None else to_python(int, n) for n in (part.start, part.stop))
    if isinstance(step, int) and step == 1:
        return _run(0 if start is None else start, length if stop is None else stop, length, room)
    return _strided(start, stop, step, length, room)


def _from_front(position: Any, length: Any) -> Any:
    span = span_of(position)
    if span.low >= 0:
        return position
    wrapped = _arithmetic(np.add, position, length)
    return wrapped if span.high < 0 else either(position.data < 0, value_of(wrapped), position)


def _arithmetic(ufunc: np.ufunc, a: Any, b: Any) -> Any:
    return operate(ufunc, a, b) if is_traced((a, b)) else int(ufunc(a, b))


def _clipped(position: Any, length: Any, shift: int = 0) -> Any:
    limit = _arithmetic(np.add, length, shift)
    return extreme(np.minimum, extreme(np.maximum, _from_front(position, length), shift), limit)


def _run(start: Any, stop: Any, length: Any, room: int) -> _Window:
    """A slice of step 1 with traced bounds: a window as long as the slice can ever be."""
    first, last = _clipped(start, length), _clipped(stop, length)
    count = value_of(extreme(np.maximum, _arithmetic(np.subtract, last, first), 0))
    asked = span_of(stop) - span_of(start)
    size = min(span_of(count).high, room)
    if asked.low >= 0 or span_of(stop).low >= 0:
        size = min(size, span_of(stop).most_above(span_of(start)))
    size = int(max(size, 0))
    if not size or span_of(count).low == size:
        return _Window(value_of(first).data, size)
    if asked.size >= 2**31 and asked.terms and size * TRACE.get().repeats > _PADDING_LIMIT:
        raise Refusal(
            "a slice with bounds from the data would be padded to the whole axis in every iteration"
        )
    count = replace(count, span=span_of(count).within(-math.inf, size))
    data = value_of(first).data
    if span_of(first).high + size <= room:
        return _Window(
            first if isinstance(first, int) else data,
            size,
            extent=Extent.run(size, count, full=not asked.terms),
        )
    corner = 0 if size == room else jnp.minimum(data, room - size)
    extent = Extent.run(size, count, data - corner, (span_of(first).key, room), not asked.terms)
    return _Window(corner, size, extent=extent)


def _strided(start: Any, stop: Any, step: Any, length: Any, room: int) -> _Window:
    """A slice of another step with traced bounds: the whole axis, of which the rest counts as padding."""
    direction = -1 if span_of(step).high < 0 else 1
    stride = value_of(step).data * direction
    if span_of(step).low <= 0 < direction:
        TRACE.get().forbid(stride <= 0, "a slice's step that depends on the data is not positive")
    shift = min(direction, 0)
    ends = (0, length) if direction > 0 else (_arithmetic(np.subtract, length, 1), -1)
    first, last = (
        value_of(default if bound is None else _clipped(bound, length, shift))
        for bound, default in zip((start, stop), ends, strict=True)
    )
    distance = (lax.iota(np.int64, room)[::direction] - first.data) * direction
    valid = (distance >= 0) & (distance < (last.data - first.data) * direction) & (distance % stride == 0)
    extent = Extent.scattered(valid, (span_of(first).key, span_of(last).key, span_of(step).key, room))
    return _Window(0, room, direction, extent=extent)
