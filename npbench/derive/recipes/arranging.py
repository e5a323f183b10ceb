"""The same elements in another shape or order."""

import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from npbench.derive.recipes.table import (
    Array,
    DType,
    Operand,
    Static,
    as_view,
    insist,
    is_zero,
    recipe,
    static,
)
from npbench.errors import Unsupported


def along(axis: int, key: Any) -> tuple[Any, ...]:
    """A subscript with `key` on one axis, which is counted from the start."""
    return (slice(None),) * axis + (key,)


def on_axis(vector: Array, axis: int, rank: int) -> Array:
    """A vector that broadcasts along one axis of an array."""
    return vector[(slice(None),) + (None,) * (rank - 1 - axis % rank)]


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


@recipe("matrix_transpose", "linalg.matrix_transpose")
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
def repeat(a: Array, repeats: Operand, axis: Static = None) -> Array:
    if axis is None:
        a, axis = a.ravel(), 0
    axis = normalize_axis_index(axis, a.ndim)
    if np.ndim(repeats):
        return a[along(axis, np.searchsorted(np.cumsum(repeats), np.arange(np.sum(repeats)), "right"))]
    spread = np.broadcast_to(np.expand_dims(a, axis + 1), with_length(a.shape, axis, a.shape[axis], repeats))
    return spread.copy().reshape(with_length(a.shape, axis, a.shape[axis] * repeats))


@recipe()
def tile(A: Array, reps: Any) -> Array:
    counts = tuple(reps) if np.ndim(reps) else (reps,)
    counts = (1,) * (A.ndim - len(counts)) + counts
    A = A[(None,) * (len(counts) - A.ndim)]
    pairs = list(zip(counts, A.shape, strict=True))
    spread = np.broadcast_to(A[(None, slice(None)) * A.ndim], [length for pair in pairs for length in pair])
    return spread.copy().reshape([count * length for count, length in pairs])


@recipe()
def resize(a: Array, new_shape: Any) -> Array:
    count = math.prod(new_shape) if np.ndim(new_shape) else new_shape
    return a.ravel()[np.arange(count) % a.size].reshape(new_shape)


@recipe()
def fliplr(m: Array) -> Array:
    return m[:, ::-1]


@recipe()
def flipud(m: Array) -> Array:
    return m[::-1]


@recipe()
def rot90(m: Array, k: Static = 1, axes: Static = (0, 1)) -> Array:
    if k % 2:
        return np.swapaxes(np.flip(m, axes[k % 4 == 1]), *axes)
    return np.flip(m, axes) if k % 4 else m


@recipe()
def rollaxis(a: Array, axis: Static, start: Static = 0) -> Array:
    axis, start = axis % a.ndim, start + a.ndim * (start < 0)
    return np.moveaxis(a, axis, start - (axis < start))


@recipe()
def atleast_3d(a: Array) -> Array:
    return a if a.ndim > 2 else np.atleast_2d(a)[:, :, None]


@recipe()
def broadcast_arrays(*args: Any) -> tuple[Array, ...]:
    shape = np.broadcast_shapes(*[np.shape(one) for one in args])
    return tuple(np.broadcast_to(one, shape) for one in args)


def diagonal_places(rows: Any, columns: Any, offset: Any) -> tuple[Array, Array]:
    if is_zero(offset):
        steps = np.arange(rows if is_zero(rows - columns) else min(rows, columns))
        return steps, steps
    down, right = max(-offset, 0), max(offset, 0)
    steps = np.arange(min(rows - down, columns - right))
    return steps if is_zero(down) else steps + down, steps if is_zero(right) else steps + right


@recipe()
def diagonal(a: Array, offset: Any = 0, axis1: Static = 0, axis2: Static = 1) -> Array:
    rows, columns = diagonal_places(a.shape[axis1], a.shape[axis2], offset)
    return as_view(np.moveaxis(a, (axis1, axis2), (-2, -1))[..., rows, columns], a)


@recipe()
def diag(v: Array, k: Any = 0) -> Array:
    if v.ndim == 2:
        return np.diagonal(v, k)
    steps = np.arange(len(v))
    square = np.zeros((len(v) + abs(k), len(v) + abs(k)), v.dtype)
    down, right = max(-k, 0), max(k, 0)
    square[steps if is_zero(down) else steps + down, steps if is_zero(right) else steps + right] = v
    return square


@recipe()
def diagflat(v: Array, k: Any = 0) -> Array:
    return np.diag(v.ravel(), k)


@recipe("lib.stride_tricks.sliding_window_view")
def sliding_window_view(x: Array, window_shape: Any, axis: Static = None) -> Array:
    widths = tuple(window_shape) if np.ndim(window_shape) else (window_shape,)
    axes = tuple(range(x.ndim)) if axis is None else normalize_axis_tuple(axis, x.ndim, allow_duplicate=True)
    windows = x
    for one, width in zip(axes, widths, strict=True):
        places = np.arange(windows.shape[one] - width + 1)[:, None] + np.arange(width)
        windows = np.moveaxis(windows[along(one, places)], one + 1, -1)
    return as_view(windows, x)


@recipe("lib.stride_tricks.as_strided")
def as_strided(x: Array, shape: Any, strides: Any, *, writeable: Any = True) -> Array:
    """In a port `x.strides` are those of C order. They name the same elements as NumPy's do in any layout."""
    places: Array = sum(
        [
            on_axis(np.arange(shape[axis]) * (step // x.itemsize), axis, len(shape))
            for axis, step in enumerate(strides)
        ]
    )
    insist(
        places.max() < x.size and places.min() >= 0, "`as_strided` stays within the array that it is given"
    )
    return as_view(np.ravel(x)[places], x)


@recipe("require", "asfortranarray")
def require(a: Array, dtype: Any = None, requirements: Any = None) -> Array:
    """Whether NumPy copies depends on the layout, so a write that would show it is refused."""
    return as_view(np.array(a, dtype), a)


@recipe()
def asarray_chkfinite(a: Array, dtype: Any = None) -> Array:
    if not np.isfinite(a).all():
        raise ValueError("array must not contain infs or NaNs")
    return np.asarray(a, dtype)


@recipe()
def nditer(op: Array) -> Any:
    if op.ndim > 1:
        raise Unsupported("np.nditer follows the layout in memory; go through `array.flat` or np.ndenumerate")
    return op


@recipe("ndarray.view")
def view(a: Array, dtype: DType = None) -> Array:
    if (
        dtype is not None
        and dtype != a.dtype
        and not (a.dtype.kind in "biu" and dtype.kind in "iu" and dtype.itemsize == a.itemsize)
    ):
        raise Unsupported(
            "a view as another kind of number is not supported; convert with astype, .real or .imag"
        )
    return a[...] if dtype is None or dtype == a.dtype else as_view(a.astype(dtype), a)
