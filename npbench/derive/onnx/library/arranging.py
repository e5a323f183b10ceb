"""Functions that move elements about without changing them."""

import itertools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple
from numpy.lib.stride_tricks import sliding_window_view

from npbench.derive.onnx.graph import INDEX
from npbench.derive.onnx.library.arithmetic import where
from npbench.derive.onnx.library.creation import diagonals, grid
from npbench.derive.onnx.library.indexing import along, nonzero, put, take
from npbench.derive.onnx.library.ordering import searchsorted
from npbench.derive.onnx.library.reductions import cumsum
from npbench.derive.onnx.tensor import (
    Tensor,
    as_dims,
    cast,
    common_type,
    concatenate,
    expand,
    full,
    iota,
    lowers,
    moveaxis,
    ravel,
    reshape,
    tensor,
    transpose,
    unsqueeze,
    vector,
)
from npbench.errors import Unsupported


@lowers(np.swapaxes, memory="view")
def swapaxes(a: Tensor, axis1: int, axis2: int) -> Tensor:
    order = list(range(a.ndim))
    order[axis1], order[axis2] = order[axis2], order[axis1]
    return transpose(a, order)


@lowers(np.squeeze, memory="view")
def squeeze(a: Tensor, axis: Any = None) -> Tensor:
    if axis is None:
        return reshape(a, [n for n in a.fixed_shape() if n != 1])
    return reshape(a, [n for k, n in enumerate(a.dims) if k not in normalize_axis_tuple(axis, a.ndim)])


@lowers(np.flip, memory="view")
def flip(m: Any, axis: Any = None) -> Tensor:
    x = tensor(m)
    axes = range(x.ndim) if axis is None else normalize_axis_tuple(axis, x.ndim)
    return x[tuple(slice(None, None, -1 if k in axes else None) for k in range(x.ndim))]


def _at_least(rank: int) -> Callable[[Any], Tensor]:
    return lambda a: unsqueeze(a, list(range(rank - tensor(a).ndim)))


lowers(np.flipud, memory="view")(lambda m: flip(m, 0))
lowers(np.fliplr, memory="view")(lambda m: flip(m, 1))
lowers(np.matrix_transpose, memory="view")(lambda x: swapaxes(x, -1, -2))
at_least_1d = lowers(np.atleast_1d, memory="view")(_at_least(1))
at_least_2d = lowers(np.atleast_2d, memory="view")(_at_least(2))


@lowers(np.rot90, memory="view")
def rot90(m: Tensor, k: int = 1) -> Tensor:
    for _ in range(operator.index(k) % 4):
        m = swapaxes(flip(m, 1), 0, 1)
    return m


@lowers(np.diagonal, memory="view")
def diagonal(a: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    x, offset = moveaxis(a, (axis1, axis2), (-2, -1)), operator.index(offset)
    *batch, rows, columns = x.fixed_shape()
    row, column = max(-offset, 0), max(offset, 0)
    count = max(min(rows - row, columns - column), 0)
    return take(
        reshape(x, (*batch, rows * columns)), iota(count) * (columns + 1) + row * columns + column, -1
    )


@lowers(np.diag)
def diag(v: Any, k: int = 0) -> Tensor:
    """A matrix from its diagonal. The reverse is a view, and so goes to `diagonal`."""
    x, k = tensor(v), operator.index(k)
    if x.ndim == 2:
        return diagonal(x, k)
    n = x.dims[0] + abs(k)
    return put(full((n, n), 0, x.dtype), (iota(x.size) + max(-k, 0), iota(x.size) + max(k, 0)), x)


def _triangle(upper: bool) -> Callable[..., Tensor]:
    def triangle(m: Tensor, k: Any = 0) -> Tensor:
        if m.dtype.kind in "fc" and m.ndim > 1:
            return m.move("Trilu", m.shape, cast(k, INDEX).value, upper=int(upper))
        offsets = diagonals(m.dims[-min(m.ndim, 2)], m.dims[-1])
        return where(offsets >= k if upper else offsets <= k, m, cast(0, m.dtype))

    return triangle


triu = lowers(np.triu)(_triangle(upper=True))
tril = lowers(np.tril)(_triangle(upper=False))


@lowers(np.stack)
def stack(arrays: Any, axis: int = 0) -> Tensor:
    if isinstance(arrays, Tensor):
        return moveaxis(arrays, 0, axis)
    return concatenate([unsqueeze(x, axis) for x in arrays], axis)


@lowers(np.hstack)
def hstack(tup: Any) -> Tensor:
    pieces = [at_least_1d(x) for x in tup]
    return concatenate(pieces, min(pieces[0].ndim - 1, 1))


@lowers(np.vstack)
def vstack(tup: Any) -> Tensor:
    if isinstance(tup, Tensor) and tup.ndim > 1:
        return tup if tup.ndim == 2 else concatenate(tup)
    return concatenate([at_least_2d(x) for x in tup])


@lowers(np.column_stack)
def column_stack(tup: Any) -> Tensor:
    return concatenate([x if tensor(x).ndim > 1 else at_least_2d(x).T for x in tup], 1)


@lowers(np.dstack)
def dstack(tup: Any) -> Tensor:
    return concatenate([x if tensor(x).ndim > 2 else unsqueeze(at_least_2d(x), 2) for x in tup], 2)


def joined(index: Any, columns: bool) -> Tensor:
    """`np.r_[index]`, or with `columns` `np.c_[index]`."""
    entries = index if isinstance(index, tuple) else [index]
    pieces = [grid(entry, False) if isinstance(entry, slice) else tensor(entry) for entry in entries]
    pieces = [at_least_1d(cast(x, common_type(*pieces))) for x in pieces]
    return (
        concatenate([x[:, None] if x.ndim < 2 else x for x in pieces], -1) if columns else concatenate(pieces)
    )


lowers(np.append)(lambda arr, values, axis=None: concatenate([arr, values], axis))
lowers(np.flatnonzero)(lambda a: nonzero(ravel(a))[0])
lowers(np.argwhere, memory="unordered")(lambda a: stack(nonzero(a), 1))


@lowers(np.split, np.array_split, memory="unknown")
def split(ary: Tensor, indices_or_sections: Any, axis: int = 0) -> list[Tensor]:
    if isinstance(indices_or_sections, int | np.integer):
        size, longer = divmod(operator.index(ary.dims[axis]), int(indices_or_sections))
        cuts = [k * size + min(k, longer) for k in range(1, indices_or_sections)]
    else:
        cuts = list(indices_or_sections)
    return [along(ary, axis, slice(*ends)) for ends in itertools.pairwise([None, *cuts, None])]


@lowers(np.roll)
def roll(a: Tensor, shift: Any, axis: Any = None) -> Tensor:
    if axis is None:
        return reshape(roll(ravel(a), shift, 0), a.dims)
    shifts, axes = as_dims(shift), as_dims(axis)
    count = max(len(shifts), len(axes))
    for by, k in zip(shifts * (count // len(shifts)), axes * (count // len(axes)), strict=True):
        cut = -by % a.dims[k]
        a = reshape(concatenate([along(a, k, slice(cut, None)), along(a, k, slice(cut))], k), a.dims)
    return a


@lowers(np.repeat)
def repeat(a: Any, repeats: Any, axis: int | None = None) -> Tensor:
    x = ravel(a) if axis is None else tensor(a)
    axis = normalize_axis_index(axis or 0, x.ndim)
    before, n, after = x.dims[:axis], x.dims[axis], x.dims[axis + 1 :]
    if tensor(repeats).ndim:
        ends = cumsum(expand(repeats, [n]))
        return take(x, searchsorted(ends, iota(ends[-1]), "right"), axis)
    copies = expand(unsqueeze(x, axis + 1), (*before, n, repeats, *after))
    return reshape(copies, (*before, n * repeats, *after))


@lowers(np.tile)
def tile(A: Any, reps: Any) -> Tensor:
    counts = as_dims(reps)
    x = _at_least(len(counts))(A)
    counts = (1,) * (x.ndim - len(counts)) + counts
    lengths = [n * count for n, count in zip(x.dims, counts, strict=True)]
    return x.move("Tile", tuple(None if isinstance(n, Tensor) else int(n) for n in lengths), vector(counts))


@lowers(np.pad)
def pad(array: Tensor, pad_width: Any, mode: str = "constant", *, constant_values: Any = 0) -> Tensor:
    if mode not in ("constant", "edge", "wrap", "reflect", "symmetric"):
        raise Unsupported(f'np.pad with mode "{mode}" is not translated')
    x, fills = array, expand(constant_values, (array.ndim, 2))
    for axis, (before, after) in enumerate(np.broadcast_to(_fixed(pad_width), (x.ndim, 2)).tolist()):
        if mode == "constant":
            first, last = (
                full((*x.dims[:axis], width, *x.dims[axis + 1 :]), fills[axis, side], x.dtype)
                for side, width in enumerate((before, after))
            )
        else:
            n = operator.index(x.dims[axis])
            sources = np.pad(np.arange(n), (before, after), mode)  # type: ignore[call-overload]
            first, last = take(x, sources[:before], axis), take(x, sources[before + n :], axis)
        x = concatenate([first, x, last], axis)
    return x


def _fixed(numbers: Any) -> Any:
    return [_fixed(n) for n in numbers] if isinstance(numbers, list | tuple) else operator.index(numbers)


@lowers(sliding_window_view, memory="view")
def windows(x: Tensor, window_shape: Any, axis: Any = None) -> Tensor:
    axes = range(x.ndim) if axis is None else normalize_axis_tuple(axis, x.ndim, allow_duplicate=True)
    for k, width in zip(axes, as_dims(window_shape), strict=True):
        x = moveaxis(take(x, iota(x.dims[k] - width + 1)[:, None] + iota(width), k), k + 1, -1)
    return x


@lowers(np.unravel_index)
def unravel_index(indices: Any, shape: Any) -> tuple[Tensor, ...]:
    dims = as_dims(shape)
    return tuple(cast(indices, INDEX) // math.prod(dims[k + 1 :]) % n for k, n in enumerate(dims))
