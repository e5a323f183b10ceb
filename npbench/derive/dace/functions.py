"""NumPy's functions that make arrays or rearrange them. Those that are built from others are in `recipes`."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from npbench.derive.dace import indexing
from npbench.derive.dace.elementwise import combine, select
from npbench.derive.dace.index import Index, Int, count, divide, maximum
from npbench.derive.dace.values import (
    FLOAT64,
    INT64,
    Array,
    Layout,
    List,
    Position,
    allocate,
    as_array,
    as_index,
    broadcast,
    constant,
    fill,
    fresh_layout,
    row,
    settle,
    size_of,
)
from npbench.derive.dace.writer import Writer
from npbench.errors import Unsupported

#: By their names in NumPy. Each takes the writer, then NumPy's arguments; one that it lacks is a refusal.
FUNCTIONS: dict[str, Callable[..., Any]] = {}


def translates(*names: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        FUNCTIONS.update(dict.fromkeys(names or [function.__name__], function))
        return function

    return register


def items_of(value: Any) -> list[Any]:
    """The items of a sequence whose length is known."""
    items = value.items if isinstance(value, List) else value
    if isinstance(items, Array):
        rows = [row(items, number) for number in range(replace(items, shape=items.shape[:1]).extents[0])]
        return rows if items.ndim > 1 else [element.copy() for element in rows]
    if not isinstance(items, list | tuple):
        raise Unsupported("this must be a list, a tuple or an array")
    return list(items)


def axes_of(axis: Any, ndim: int) -> tuple[int, ...]:
    if axis is None:
        return tuple(range(ndim))
    return normalize_axis_tuple(items_of(axis) if isinstance(axis, List) else axis, ndim)


def _shape(w: Writer, shape: Any) -> Position:
    return tuple(
        as_index(w, size) for size in (items_of(shape) if isinstance(shape, tuple | List) else [shape])
    )


# New arrays


@translates()
def empty(w: Writer, shape: Any, dtype: Any = None) -> Array:
    if shape == ():
        raise Unsupported("an array without axes has no translation; use a scalar")
    return allocate(w, _shape(w, shape), np.dtype(dtype))


@translates()
def full(w: Writer, shape: Any, fill_value: Any, dtype: Any = None) -> Array:
    value = as_array(w, fill_value)
    spread = broadcast(value, _shape(w, shape)).copy(None if dtype is None else np.dtype(dtype))
    return replace(spread, layout=Layout.CONTIGUOUS)


@translates()
def full_like(w: Writer, a: Any, fill_value: Any, dtype: Any = None) -> Array:
    a = as_array(w, a)
    return replace(
        full(w, a.shape, fill_value, a.dtype if dtype is None else dtype), layout=fresh_layout([a])
    )


@translates()
def empty_like(w: Writer, prototype: Any, dtype: Any = None) -> Array:
    a = as_array(w, prototype)
    return replace(empty(w, a.shape, a.dtype if dtype is None else dtype), layout=fresh_layout([a]))


@translates()
def arange(w: Writer, *bounds: Any, dtype: Any = None) -> Array:
    start, stop, step = (0, *bounds, 1) if len(bounds) == 1 else (*bounds, 1)[:3]
    if any(isinstance(bound, float | np.floating) for bound in bounds):
        length: Int = max(math.ceil((stop - start) / step), 0)
        first, stride = float(start), float(start + step) - float(start)
        result = Array((length,), FLOAT64, lambda i: f"({first} + dace.float64({i[0]}) * {stride})")
    else:
        start, stop, step = (as_index(w, bound) for bound in (start, stop, step))
        length = maximum(count(start, stop, step), 0)
        result = Array((length,), INT64, lambda i: f"dace.int64({start + i[0] * step})")
    return result if dtype is None else result.copy(np.dtype(dtype))


@translates("array", "astype")
def array(w: Writer, a: Any, dtype: Any = None) -> Array:
    return as_array(w, a).copy(None if dtype is None else np.dtype(dtype))


@translates("asarray", "asanyarray")
def asarray(w: Writer, a: Any, dtype: Any = None) -> Array:
    same = isinstance(a, Array) and not a.weak and (dtype is None or np.dtype(dtype) == a.dtype)
    return a if same else array(w, a, dtype)


@translates()
def ascontiguousarray(w: Writer, a: Any, dtype: Any = None) -> Array:
    a = asarray(w, a, dtype)
    return a if a.layout is Layout.CONTIGUOUS else _perhaps_copied(w, a)


@translates()
def concatenate(w: Writer, arrays: Any, axis: int = 0) -> Array:
    parts = [as_array(w, item) for item in items_of(arrays)]
    axis = normalize_axis_index(axis, parts[0].ndim)
    shape = list(parts[0].shape)
    shape[axis] = sum(part.shape[axis] for part in parts)
    result = allocate(w, shape, np.result_type(*(part.dtype for part in parts)))
    start: Int = 0
    for part in parts:
        fill(w, result.view(part.shape, _shifted(axis, start), Layout.UNKNOWN), part)
        start = start + part.shape[axis]
    return replace(result, layout=fresh_layout(parts))


def _shifted(axis: int, by: Int) -> Callable[[Position], Position]:
    return lambda index: (*index[:axis], index[axis] + by, *index[axis + 1 :])


@translates()
def where(w: Writer, condition: Any, *choices: Any) -> Any:
    return select(w, condition, *choices) if choices else nonzero(w, condition)


@translates()
def nonzero(w: Writer, a: Any) -> tuple[Array, ...]:
    return indexing.nonzero(w, as_array(w, a))


# The same elements, arranged otherwise


@translates()
def transpose(w: Writer, a: Any, axes: Any = None) -> Array:
    a = as_array(w, a)
    order = axes_of(axes, a.ndim) if axes is not None else tuple(range(a.ndim))[::-1]
    if order == tuple(range(a.ndim)):
        return a
    shape = [a.shape[axis] for axis in order]
    return a.view(shape, lambda index: tuple(index[order.index(n)] for n in range(a.ndim)), Layout.UNKNOWN)


@translates()
def moveaxis(w: Writer, a: Array, source: int, destination: int) -> Array:
    order = list(range(a.ndim))
    order.insert(normalize_axis_index(destination, a.ndim), order.pop(source))
    return transpose(w, a, tuple(order))


@translates()
def swapaxes(w: Writer, a: Array, axis1: int, axis2: int) -> Array:
    order = list(range(a.ndim))
    order[axis1], order[axis2] = order[axis2], order[axis1]
    return transpose(w, a, tuple(order))


@translates()
def reshape(w: Writer, a: Any, shape: Any) -> Array:
    a, sizes = as_array(w, a), list(_shape(w, shape))
    if -1 in sizes:
        sizes[sizes.index(-1)] = divide(size_of(a.shape), size_of([size for size in sizes if size != -1]))[0]
    if tuple(sizes) == a.shape:
        return a
    if [size for size in sizes if size != 1] != [size for size in a.shape if size != 1]:
        if any(isinstance(size, Index) for size in (*sizes, *a.shape)):
            raise Unsupported("a reshape needs shapes that are known before the program runs")
        if a.layout is not Layout.CONTIGUOUS:
            a = _perhaps_copied(w, a)
    return regroup(a, sizes)


def regroup(a: Array, shape: Sequence[Int]) -> Array:
    """A view of `a` under another shape, in the order of C."""

    def source(index: Position) -> Position:
        if [size for size in shape if size != 1] == [size for size in a.shape if size != 1]:
            moving = iter([i for i, size in zip(index, shape, strict=True) if size != 1])
            return tuple(0 if size == 1 else next(moving) for size in a.shape)
        flat: Int = 0
        for position, size in zip(index, shape, strict=True):
            flat = flat * size + position
        inner: list[Int] = []
        for size in a.shape[:0:-1]:
            flat, position = divide(flat, size)
            inner.insert(0, position)
        return (flat, *inner)

    return a.view(shape, source, a.layout)


def _perhaps_copied(w: Writer, a: Array) -> Array:
    """A contiguous copy, where NumPy may or may not make one: neither may be written while the other is used."""
    result = replace(a.copy(), layout=Layout.CONTIGUOUS)
    if a.buffer is not None:
        result = settle(w, result)
        assert result.buffer is not None
        w.aliases.link(a.buffer.name, result.buffer.name)
    return result


@translates()
def expand_dims(w: Writer, a: Any, axis: Any) -> Array:
    a = as_array(w, a)
    ndim = a.ndim + (len(axis) if isinstance(axis, tuple) else 1)
    sizes, added = iter(a.shape), axes_of(axis, ndim)
    return regroup(a, [1 if number in added else next(sizes) for number in range(ndim)])


@translates()
def squeeze(w: Writer, a: Array, axis: Any = None) -> Array:
    dropped = [n for n in axes_of(axis, a.ndim) if a.extents[n] == 1]
    result = regroup(a, [size for number, size in enumerate(a.shape) if number not in dropped])
    return result if result.shape else result.copy()


@translates()
def broadcast_to(w: Writer, array: Any, shape: Any) -> Array:
    return broadcast(as_array(w, array), _shape(w, shape))


def _along(
    a: Array, axes: Sequence[int], move: Callable[[int, Int], Int], shape: Position | None = None
) -> Array:
    def source(index: Position) -> Position:
        return tuple(move(axis, i) if axis in axes else i for axis, i in enumerate(index))

    return a.view(shape or a.shape, source, min(a.layout, Layout.ORDERED))


@translates()
def flip(w: Writer, m: Array, axis: Any = None) -> Array:
    return _along(m, axes_of(axis, m.ndim), lambda n, i: m.shape[n] - 1 - i)


@translates()
def roll(w: Writer, a: Array, shift: Any, axis: Any = None) -> Array:
    if axis is None:
        return reshape(w, roll(w, reshape(w, a.copy(), -1), shift, 0), a.shape)
    axes, shifts = axes_of(axis, a.ndim), _shape(w, shift)
    by = dict(zip(axes, shifts * len(axes) if len(shifts) == 1 else shifts, strict=True))
    return _along(a, axes, lambda n, i: divide(i - by[n], a.shape[n])[1]).copy()


@translates()
def repeat(w: Writer, a: Any, repeats: Any, axis: Any = None) -> Array:
    a = as_array(w, a)
    if axis is None:
        a, axis = reshape(w, a.copy(), -1), 0
    times, axes = as_index(w, repeats), axes_of(axis, a.ndim)
    shape = tuple(size * times if n in axes else size for n, size in enumerate(a.shape))
    return _along(a, axes, lambda _, i: divide(i, times)[0], shape).copy()


@translates()
def tile(w: Writer, A: Any, reps: Any) -> Array:
    a, times = as_array(w, A), _shape(w, reps)
    a, times = regroup(a, (1,) * (len(times) - a.ndim) + a.shape), (1,) * (a.ndim - len(times)) + times
    shape = tuple(size * n for size, n in zip(a.shape, times, strict=True))
    return _along(a, range(a.ndim), lambda n, i: divide(i, a.shape[n])[1], shape).copy()


@translates()
def pad(w: Writer, array: Array, pad_width: Any, mode: str = "constant", constant_values: Any = 0) -> Array:
    listed = (
        [items_of(p) if isinstance(p, List) else p for p in items_of(pad_width)] if _many(pad_width) else None
    )
    widths = np.broadcast_to(pad_width if listed is None else listed, (array.ndim, 2)).tolist()
    if mode == "constant" and not _many(constant_values):
        shape = [size + before + after for size, (before, after) in zip(array.extents, widths, strict=True)]
        result = settle(w, full(w, tuple(shape), constant_values, array.dtype))
        inner = _along(result, range(array.ndim), lambda n, i: i + widths[n][0], array.shape)
        fill(w, inner, array)
        return replace(result, layout=fresh_layout([array]))
    if mode not in ("edge", "wrap", "reflect", "symmetric"):
        raise Unsupported(f"np.pad with this mode ({mode}) or these values has no translation")
    for axis, size in enumerate(array.extents):
        places = constant(w, np.pad(np.arange(size), widths[axis], mode))  # type: ignore[call-overload]
        array = indexing.get(w, array, (*[slice(None)] * axis, places))
    return array


def _many(value: Any) -> bool:
    return isinstance(value, tuple | List)


@translates()
def diagonal(w: Writer, a: Array, offset: int = 0) -> Array:
    rows, columns = a.extents
    down, right = max(-offset, 0), max(offset, 0)
    length = max(min(rows - down, columns - right), 0)
    return a.view([length], lambda i: (i[0] + down, i[0] + right), Layout.UNKNOWN)


@translates()
def sliding_window_view(w: Writer, x: Array, window_shape: Any, axis: Any = None) -> Array:
    windows = dict(zip(axes_of(axis, x.ndim), _shape(w, window_shape), strict=True))

    def source(index: Position) -> Position:
        offsets = dict(zip(windows, index[x.ndim :], strict=True))
        return tuple(index[n] + offsets.get(n, 0) for n in range(x.ndim))

    shape = [size - windows.get(n, 1) + 1 for n, size in enumerate(x.shape)]
    return x.view([*shape, *windows.values()], source, Layout.UNKNOWN)


def _part(w: Writer, value: Any, name: str) -> Array:
    a = as_array(w, value)
    if a.dtype.kind != "c":
        return a if name == "real" else full_like(w, a, 0)
    part = replace(combine(w, f"{{0}}.{name}()", [a], [a.dtype], np.finfo(a.dtype).dtype), weak=a.weak)
    if a.buffer is not None and a.shape:  # NumPy gives a view.
        part = settle(w, part)
        assert part.buffer is not None
        w.aliases.link(a.buffer.name, part.buffer.name)
    return part


FUNCTIONS["copy"] = lambda w, a: array(w, a)
FUNCTIONS["real"] = lambda w, val: _part(w, val, "real")
FUNCTIONS["imag"] = lambda w, val: _part(w, val, "imag")
FUNCTIONS["shape"] = lambda w, a: as_array(w, a).shape
FUNCTIONS["ndim"] = lambda w, a: as_array(w, a).ndim
FUNCTIONS["size"] = lambda w, a: size_of(as_array(w, a).shape)
