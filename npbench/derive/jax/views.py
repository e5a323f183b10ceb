"""NumPy's functions that return views, so that writes through them reach the base."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from numpy.lib.array_utils import normalize_axis_tuple

from npbench.derive.jax import indexing
from npbench.derive.jax.containers import array_of, value_of
from npbench.derive.jax.memory import Array, Layout, Lens
from npbench.derive.jax.padding import full
from npbench.derive.jax.values import Extent, Refusal, Value


def transpose(a: Any, axes: Sequence[int] | None = None) -> Array:
    array = array_of(a)
    rank = array.form.ndim
    order = tuple(reversed(range(rank))) if axes is None else normalize_axis_tuple(tuple(axes), rank)
    lens = Lens(
        lambda base: Value(lax.transpose(base.data, order), tuple(base.extents[axis] for axis in order)),
        lambda base, data: lax.transpose(data, np.argsort(order).tolist()),
    )
    return array.view(lens)


def _reordering(function: Callable[..., Any]) -> Callable[..., Array]:
    """A function that only reorders axes. NumPy shows the order on an array whose sizes number its axes."""

    def reorder(a: Any, *args: Any, **keywords: Any) -> Array:
        probe = np.empty(range(value_of(a).ndim))
        return transpose(a, function(probe, *args, **keywords).shape)

    return reorder


def reshape(a: Any, shape: Any, order: str = "C") -> Array:
    array = array_of(a)
    if order == "F":
        return transpose(reshape(transpose(array), np.atleast_1d(shape).tolist()[::-1]))
    if order != "C":
        raise Refusal(f'order="{order}" depends on the layout in memory')
    sizes = [operator.index(n) for n in (shape if isinstance(shape, tuple | list) else [shape])]
    value = array.read()
    if value.padded or array.layout != Layout.CONTIGUOUS:
        return Array.twin(Value(full(value).reshape(sizes)), array.buffer.family)
    lens = Lens(lambda base: Value(base.data.reshape(sizes)), lambda base, data: data.reshape(base.shape))
    return array.view(lens, Layout.CONTIGUOUS)


def ravel(a: Any, order: str = "C") -> Array:
    return reshape(a, -1, order)


def expand_dims(a: Any, axis: Any) -> Array:
    array = array_of(a)
    sizes = np.expand_dims(np.empty((0,) * array.form.ndim), axis).shape
    return indexing.select(array, tuple(None if size else slice(None) for size in sizes))


def squeeze(a: Any, axis: Any = None) -> Array:
    array = array_of(a)
    shape = full(array.read()).shape
    axes = normalize_axis_tuple(
        [n for n, size in enumerate(shape) if size == 1] if axis is None else axis, len(shape)
    )
    return indexing.select(array, tuple(0 if n in axes else slice(None) for n in range(len(shape))))


def _at_least(rank: int) -> Callable[[Any], Array]:
    return lambda a: indexing.select(array_of(a), (None,) * (rank - value_of(a).ndim))


def flip(m: Any, axis: Any = None) -> Array:
    array = array_of(m)
    form = array.form
    axes = normalize_axis_tuple(range(form.ndim) if axis is None else axis, form.ndim)
    extents = tuple(_mirrored(e) if e and n in axes else e for n, e in enumerate(form.extents))
    return array.view(
        Lens(lambda base: Value(lax.rev(base.data, axes), extents), lambda _, data: lax.rev(data, axes))
    )


def _mirrored(extent: Extent) -> Extent:
    start = None if extent.start is None else extent.valid.size - extent.start - extent.count.data
    return Extent(extent.valid[::-1], extent.count, ("mirrored", extent.key), start, extent.usually_full)


def split(ary: Any, indices_or_sections: Any, axis: int = 0) -> list[Array]:
    array = array_of(ary)
    size = full(array.read()).shape[axis]
    pieces = np.array_split(np.arange(size), indices_or_sections)
    before = (slice(None),) * (axis % array.form.ndim)
    ranges = [slice(int(piece[0]), int(piece[-1]) + 1) if piece.size else slice(0) for piece in pieces]
    return [indexing.select(array, (*before, part)) for part in ranges]


def _part(imaginary: bool) -> Callable[[Any], Any]:
    def take(base: Value) -> Value:
        return Value(base.data.imag if imaginary else base.data.real, base.extents, base.weak)

    def put(base: Value, data: jax.Array) -> jax.Array:
        return lax.complex(base.data.real, data) if imaginary else lax.complex(data, base.data.imag)

    def part(val: Any) -> Any:
        if not isinstance(val, Array):
            return take(val) if isinstance(val, Value) else part(array_of(val))
        if val.form.dtype.kind == "c":
            return val.view(Lens(take, put))
        return Array.new(take(val.read())) if imaginary else val

    return part


def _picking(function: Callable[..., jax.Array]) -> Callable[..., Array]:
    """A function that picks elements. Applying it to their numbers shows where a write must go."""

    def pick(a: Any, *args: Any, **keywords: Any) -> Array:
        def put(base: Value, data: jax.Array) -> jax.Array:
            places = function(jnp.arange(math.prod(base.shape)).reshape(base.shape), *args, **keywords)
            return base.data.ravel().at[places].set(data).reshape(base.shape)

        return array_of(a).view(Lens(lambda base: Value(function(full(base), *args, **keywords)), put))

    return pick


def _windows(x: jax.Array, window_shape: Any, axis: Any = None) -> jax.Array:
    axes = normalize_axis_tuple(range(x.ndim) if axis is None else axis, x.ndim)
    for along, width in zip(axes, np.atleast_1d(window_shape).tolist(), strict=True):
        places = jnp.arange(x.shape[along] - width + 1)[:, None] + jnp.arange(width)
        x = jnp.moveaxis(jnp.take(x, places, along, mode="clip"), along + 1, -1)
    return x


diagonal = _picking(jnp.diagonal)

FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.transpose: transpose,
    np.swapaxes: _reordering(np.swapaxes),
    np.moveaxis: _reordering(np.moveaxis),
    np.rollaxis: _reordering(np.rollaxis),
    np.matrix_transpose: _reordering(np.matrix_transpose),
    np.reshape: reshape,
    np.ravel: ravel,
    np.expand_dims: expand_dims,
    np.squeeze: squeeze,
    np.atleast_1d: _at_least(1),
    np.atleast_2d: _at_least(2),
    np.flip: flip,
    np.flipud: lambda m: flip(m, 0),
    np.fliplr: lambda m: flip(m, 1),
    np.split: split,
    np.array_split: split,
    np.vsplit: split,
    np.hsplit: lambda ary, sections: split(ary, sections, min(value_of(ary).ndim - 1, 1)),
    np.real: _part(imaginary=False),
    np.imag: _part(imaginary=True),
    np.diagonal: diagonal,
    np.rot90: _picking(jnp.rot90),
    np.broadcast_to: _picking(jnp.broadcast_to),
    np.lib.stride_tricks.sliding_window_view: _picking(_windows),
}
