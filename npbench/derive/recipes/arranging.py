"""The same elements in another shape or order."""

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from npbench.derive.recipes.table import Array, Static, is_sequence, is_zero, recipe, same_length, static


def along(axis: int, key: Any) -> tuple[Any, ...]:
    """A subscript with `key` on one axis, which is counted from the start."""
    return (slice(None),) * axis + (key,)


def with_length(shape: tuple[Any, ...], axis: int, *lengths: Any) -> tuple[Any, ...]:
    return shape[:axis] + lengths + shape[axis + 1 :]


@recipe()
def shape(a: Array) -> Any:
    return a.shape


@recipe()
def size(a: Array, axis: Static = None) -> Any:
    return a.size if axis is None else a.shape[axis]


@recipe("ndarray.reshape")
def reshape_method(a: Array, *shape: Any, order: Static = "C") -> Array:
    return np.reshape(a, shape[0] if len(shape) == 1 else shape, order)


@recipe("ndarray.transpose")
def transpose_method(a: Array, *axes: Any) -> Array:
    return np.transpose(a, (axes[0] if len(axes) == 1 else axes) if axes else None)


@recipe()
def ravel(a: Array, order: Static = "C") -> Array:
    return np.reshape(a.T if order == "F" else a, -1)


@recipe("ndarray.flatten")
def flatten(a: Array, order: Static = "C") -> Array:
    return np.ravel((a.T if order == "F" else a).copy())


@recipe("ndarray.fill")
def fill(a: Array, value: Any) -> None:
    a[...] = value


@recipe("ndarray.item")
def item(a: Array) -> Any:
    return {"b": bool, "i": int, "u": int, "f": float, "c": complex}[a.dtype.kind](a)


@recipe()
def ascontiguousarray(a: Array, dtype: Any = None) -> Array:
    return np.asarray(a, dtype)


@recipe()
def swapaxes(a: Array, axis1: Static, axis2: Static) -> Array:
    axes = list(range(a.ndim))
    axes[axis1], axes[axis2] = axes[axis2], axes[axis1]
    return a.transpose(axes)


@recipe()
def matrix_transpose(x: Array) -> Array:
    return np.swapaxes(x, -1, -2)


@recipe()
def moveaxis(a: Array, source: Static, destination: Static) -> Array:
    moved = normalize_axis_tuple(source, a.ndim)
    axes = [axis for axis in range(a.ndim) if axis not in moved]
    for place, axis in sorted(zip(normalize_axis_tuple(destination, a.ndim), moved, strict=True)):
        axes.insert(place, axis)
    return a.transpose(axes)


@recipe()
def expand_dims(a: Array, axis: Static) -> Array:
    rank = a.ndim + (1 if isinstance(axis, int) else len(axis))
    return a[tuple(None if one in normalize_axis_tuple(axis, rank) else slice(None) for one in range(rank))]


@recipe()
def squeeze(a: Array, axis: Static = None) -> Array:
    if axis is None:
        axis = [one for one in range(a.ndim) if static(a.shape[one] == 1)]
    return a[tuple(0 if one in normalize_axis_tuple(axis, a.ndim) else slice(None) for one in range(a.ndim))]


@recipe()
def atleast_1d(a: Array) -> Array:
    return a if a.ndim else a[None]


@recipe()
def atleast_2d(a: Array) -> Array:
    return a[(None,) * (2 - a.ndim)]


@recipe()
def flip(m: Array, axis: Static = None) -> Array:
    axes = range(m.ndim) if axis is None else normalize_axis_tuple(axis, m.ndim)
    return m[tuple(slice(None, None, -1 if one in tuple(axes) else None) for one in range(m.ndim))]


@recipe("concatenate", "concat")
def concatenate(arrays: Any, axis: Static = 0, *, dtype: Any = None) -> Array:
    if axis is None:
        return np.concatenate([np.ravel(part) for part in arrays], dtype=dtype)
    if is_sequence(arrays):
        parts = [np.asarray(part) for part in arrays]
    else:
        stacked = np.array(arrays, dtype)
        axis = normalize_axis_index(axis, stacked.ndim - 1)
        return np.moveaxis(stacked, 0, axis).reshape(with_length(stacked.shape[1:], axis, -1))
    axis = normalize_axis_index(axis, parts[0].ndim)
    shape = [
        sum(part.shape[one] for part in parts)
        if one == axis
        else same_length(*[part.shape[one] for part in parts])
        for one in range(parts[0].ndim)
    ]
    joined = np.empty(shape, np.result_type(*parts) if dtype is None else dtype)
    ends = [sum(part.shape[axis] for part in parts[:place]) for place in range(len(parts) + 1)]
    for place, part in enumerate(parts):
        joined[along(axis, slice(ends[place] if place else None, ends[place + 1]))] = part
    return joined


@recipe()
def stack(arrays: Any, axis: Static = 0, *, dtype: Any = None) -> Array:
    if not is_sequence(arrays):
        return np.moveaxis(np.array(arrays, dtype), 0, axis)
    parts = [np.asarray(part) for part in arrays]
    axis = normalize_axis_index(axis, parts[0].ndim + 1)
    shape = tuple(same_length(*[part.shape[one] for part in parts]) for one in range(parts[0].ndim))
    stacked = np.empty(
        shape[:axis] + (len(parts),) + shape[axis:], np.result_type(*parts) if dtype is None else dtype
    )
    for place, part in enumerate(parts):
        stacked[along(axis, place)] = part
    return stacked


@recipe()
def vstack(tup: Any) -> Array:
    if not is_sequence(tup):
        return np.array(tup) if np.ndim(tup) == 2 else np.concatenate(tup)
    return np.concatenate([np.atleast_2d(part) for part in tup])


@recipe()
def hstack(tup: Any) -> Array:
    if not is_sequence(tup):
        return np.array(tup) if np.ndim(tup) == 1 else np.concatenate(tup, int(np.ndim(tup) > 2))
    return np.concatenate([np.atleast_1d(part) for part in tup], int(np.ndim(tup[0]) > 1))


@recipe()
def split(ary: Array, indices_or_sections: Any, axis: Static = 0) -> list[Array]:
    axis = normalize_axis_index(axis, ary.ndim)
    if np.ndim(indices_or_sections):
        ends = [None, *indices_or_sections, None]
    else:
        count = static(indices_or_sections)
        ends = [place * (ary.shape[axis] // count) if place else None for place in range(count + 1)]
    return [ary[along(axis, slice(ends[place], ends[place + 1]))] for place in range(len(ends) - 1)]


@recipe()
def roll(a: Array, shift: Any, axis: Static = None) -> Array:
    if axis is None:
        return np.roll(a.ravel(), shift, 0).reshape(a.shape)
    axes = [axis] * (len(shift) if np.ndim(shift) else 1) if isinstance(axis, int) else axis
    for place, one in enumerate(axes):
        by, length = shift[place] if np.ndim(shift) else shift, a.shape[one]
        if not is_zero(by):
            a = a[along(one % a.ndim, (np.arange(length) - by) % length)]
    return a.copy() if all(is_zero(by) for by in (shift if np.ndim(shift) else [shift])) else a


@recipe()
def repeat(a: Array, repeats: Any, axis: Static = None) -> Array:
    if axis is None:
        a, axis = a.ravel(), 0
    axis = normalize_axis_index(axis, a.ndim)
    if np.ndim(repeats):
        return a[along(axis, np.searchsorted(np.cumsum(repeats), np.arange(np.sum(repeats)), "right"))]
    spread = np.broadcast_to(np.expand_dims(a, axis + 1), with_length(a.shape, axis, a.shape[axis], repeats))
    return spread.copy().reshape(with_length(a.shape, axis, a.shape[axis] * repeats))
