"""Putting arrays together, taking them apart and padding them."""

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from npbench.derive.recipes.arranging import along, with_length
from npbench.derive.recipes.making import steps_of
from npbench.derive.recipes.table import (
    Array,
    Static,
    example,
    is_sequence,
    is_zero,
    recipe,
    same_length,
    static,
)
from npbench.errors import Unsupported

_MOST_PIECES = 64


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
    if any(part.ndim != parts[0].ndim for part in parts):
        raise Unsupported("these arrays differ in their number of axes; keep each kind in a list of its own")
    axis = normalize_axis_index(axis, parts[0].ndim + 1)
    shape = tuple(same_length(*[part.shape[one] for part in parts]) for one in range(parts[0].ndim))
    stacked = np.empty(
        shape[:axis] + (len(parts),) + shape[axis:], np.result_type(*parts) if dtype is None else dtype
    )
    for place, part in enumerate(parts):
        stacked[along(axis, place)] = part
    return stacked


@recipe("vstack", "row_stack")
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
def dstack(tup: Any) -> Array:
    return np.concatenate([np.atleast_3d(part) for part in tup], 2)


@recipe()
def column_stack(tup: Any) -> Array:
    if not is_sequence(tup):
        return np.stack(tup, 1) if np.ndim(tup) == 2 else np.concatenate(tup, 1)
    if all(np.ndim(part) == 1 for part in tup):
        return np.stack(tup, 1)
    return np.concatenate([part if np.ndim(part) > 1 else np.atleast_2d(part).T for part in tup], 1)


@recipe()
def append(arr: Array, values: Array, axis: Static = None) -> Array:
    return np.concatenate([arr, values], axis)


@recipe()
def block(arrays: Any) -> Array:
    depth, rank = _nesting(arrays)
    return _blocks(arrays, depth, max(depth, rank)) if depth else np.array(arrays)


def _nesting(arrays: Any) -> tuple[int, int]:
    """How deep the lists go, and the most axes that an array in them has."""
    if not isinstance(arrays, list):
        return 0, np.ndim(arrays)
    inner = [_nesting(part) for part in arrays]
    return inner[0][0] + 1, max([rank for _, rank in inner])


def _blocks(arrays: Any, depth: int, rank: int) -> Array:
    if not depth:
        return np.array(arrays, copy=None, ndmin=rank)
    return np.concatenate([_blocks(part, depth - 1, rank) for part in arrays], -depth)


@recipe("r_")
def rows(key: Any) -> Array:
    parts, kind = _listed(key)
    return np.concatenate([np.atleast_1d(part) for part in parts], dtype=kind)


@recipe("c_")
def columns(key: Any) -> Array:
    parts, kind = _listed(key)
    return np.concatenate(
        [one if np.ndim(one) > 1 else np.atleast_2d(one).T for one in parts], -1, dtype=kind
    )


def _listed(key: Any) -> tuple[list[Any], Any]:
    given = key if isinstance(key, tuple) else (key,)
    if isinstance(given[0], str):
        raise Unsupported("a directive in np.r_ or np.c_ is not supported; use np.concatenate")
    parts = [
        steps_of(one) if isinstance(one, slice) else np.asarray(one) if np.ndim(one) else one for one in given
    ]
    return parts, np.result_type(*parts)


@recipe()
def split(ary: Array, indices_or_sections: Any, axis: Static = 0) -> Any:
    if np.ndim(indices_or_sections) and example(len(indices_or_sections)) >= _MOST_PIECES:
        return _Pieces(ary, np.array(indices_or_sections), axis)
    if np.ndim(indices_or_sections):
        return _pieces(ary, list(indices_or_sections), axis)
    if example(indices_or_sections) > _MOST_PIECES:
        return np.array_split(ary, indices_or_sections, axis)
    count = static(indices_or_sections)
    return _pieces(ary, [place * (ary.shape[axis] // count) for place in range(1, count + 1)], axis)[:-1]


@recipe()
def array_split(ary: Array, indices_or_sections: Any, axis: Static = 0) -> Any:
    if np.ndim(indices_or_sections):
        return np.split(ary, indices_or_sections, axis)
    if example(indices_or_sections) > _MOST_PIECES:
        places, length = np.arange(1, indices_or_sections), ary.shape[axis]
        cuts = places * (length // indices_or_sections) + np.minimum(places, length % indices_or_sections)
        return _Pieces(ary, cuts, axis)
    count = static(indices_or_sections)
    each, extra = divmod(ary.shape[axis], count)
    return _pieces(ary, [place * each + min(place, extra) for place in range(1, count)], axis)


class _Pieces:
    """A list of pieces that are too many to take one by one, or whose number depends on the data."""

    ACTS_AS = list

    def __init__(self, whole: Array, cuts: Array, axis: int) -> None:
        self.whole, self.axis = whole, axis % whole.ndim
        self.ends = np.concatenate([[0], cuts, [whole.shape[axis]]])

    def __len__(self) -> int:
        return len(self.ends) - 1

    def __getitem__(self, at: Any) -> Array:
        if isinstance(at, slice):
            raise Unsupported("so many pieces cannot be sliced; loop over a range")
        place = at % len(self)
        return self.whole[along(self.axis, slice(self.ends[place], self.ends[place + 1]))]

    def as_python(self) -> tuple[Any, ...]:
        return f"np.split({{}}, {{}}, {self.axis})", self.whole, self.ends[1:-1]


def _pieces(a: Array, cuts: list[Any], axis: int) -> list[Array]:
    ends = [None, *cuts, None]
    return [a[along(axis % a.ndim, slice(ends[place], ends[place + 1]))] for place in range(len(ends) - 1)]


@recipe()
def hsplit(ary: Array, indices_or_sections: Any) -> list[Array]:
    return np.split(ary, indices_or_sections, int(ary.ndim > 1))


@recipe()
def vsplit(ary: Array, indices_or_sections: Any) -> list[Array]:
    return np.split(ary, indices_or_sections, 0)


@recipe()
def dsplit(ary: Array, indices_or_sections: Any) -> list[Array]:
    return np.split(ary, indices_or_sections, 2)


@recipe()
def unstack(x: Array, *, axis: Static = 0) -> tuple[Array, ...]:
    return tuple(np.moveaxis(x, axis, 0))


@recipe()
def delete(arr: Array, obj: Any, axis: Static = None) -> Array:
    if axis is None:
        arr, axis = arr.ravel(), 0
    length = arr.shape[axis]
    if not isinstance(obj, slice) and not np.ndim(obj):
        places = np.arange(length - 1)
        return arr[along(axis % arr.ndim, places + (places >= obj % length))]
    kept = np.ones(length, bool)
    kept[obj] = False
    return arr[along(axis % arr.ndim, kept)]


@recipe()
def insert(arr: Array, obj: Any, values: Array, axis: Static = None) -> Array:
    if axis is None:
        arr, axis = arr.ravel(), 0
    axis, length = axis % arr.ndim, arr.shape[axis]
    if isinstance(obj, slice) or np.asarray(obj).dtype == bool:
        raise Unsupported("np.insert is not supported with a slice or a mask; give the positions")
    if not np.ndim(obj) or static(len(obj) == 1):
        values = values[(None,) * (arr.ndim - values.ndim)]
        values, at = (values, obj[0]) if np.ndim(obj) else (np.moveaxis(values, 0, axis), obj)
        middle = np.broadcast_to(values, with_length(arr.shape, axis, values.shape[axis]))
        at, count = at + length if at < 0 else at, values.shape[axis]
        grown = np.empty(with_length(arr.shape, axis, length + count), arr.dtype)
        old = np.arange(length)
        grown[along(axis, old + count * (old >= at))] = arr
        grown[along(axis, at + np.arange(count))] = middle
        return grown
    places = np.where(np.asarray(obj) < 0, np.asarray(obj) + length, obj)
    order = np.argsort(places, kind="stable")
    old = np.arange(length)
    grown = np.empty(with_length(arr.shape, axis, length + len(places)), arr.dtype)
    grown[along(axis, old + np.searchsorted(places[order], old, "right"))] = arr
    grown[along(axis, places + np.argsort(order))] = values
    return grown


@recipe()
def pad(array: Array, pad_width: Any, mode: Static = "constant", *, constant_values: Any = 0) -> Array:
    widths = _pairs(pad_width, array.ndim)
    if mode in ("constant", "empty"):
        return _framed(array, widths, constant_values)
    if mode not in ("edge", "wrap", "reflect", "symmetric"):
        raise Unsupported(
            f"np.pad's mode {mode} is not supported; pad with a constant and assign the borders"
        )
    padded = [axis for axis, pair in enumerate(widths) if not (is_zero(pair[0]) and is_zero(pair[1]))]
    for axis in padded:
        (before, after), length = widths[axis], array.shape[axis]
        array = array[along(axis, _folded(np.arange(length + (before + after)) - before, length, mode))]
    return array if padded else array.copy()


def _pairs(value: Any, rank: int) -> list[Any]:
    """What goes before and after each axis."""
    if isinstance(value, dict):
        return [_pairs(value.get(axis, value.get(axis - rank, 0)), 1)[0] for axis in range(rank)]
    if not np.ndim(value):
        return [(value, value)] * rank
    given = [tuple(row) for row in tuple(value)] if np.ndim(value) == 2 else [tuple(value)]
    return [(row[0], row[-1]) for row in given] * (rank // len(given))


def _framed(a: Array, widths: list[Any], values: Any) -> Array:
    ends = [length + before for (before, _), length in zip(widths, a.shape, strict=True)]
    shape = [length + (before + after) for (before, after), length in zip(widths, a.shape, strict=True)]
    padded = np.empty(shape, a.dtype) if np.ndim(values) else np.full(shape, values, a.dtype)
    padded[tuple(slice(before, end) for (before, _), end in zip(widths, ends, strict=True))] = a
    for axis, (first, last) in enumerate(_pairs(values, a.ndim) if np.ndim(values) else []):
        padded[along(axis, slice(widths[axis][0]))] = first
        padded[along(axis, slice(ends[axis], None))] = last
    return padded


def _folded(places: Array, length: Any, mode: str) -> Array:
    if mode == "edge":
        return np.clip(places, 0, length - 1)
    if mode == "wrap":
        return places % length
    period = 2 * length if mode == "symmetric" else max(2 * length - 2, 1)
    return np.minimum(places % period, (-1 - places if mode == "symmetric" else -places) % period)
