# ruff: noqa: F821
# mypy: ignore-errors
"""Making, indexing and arranging arrays."""

import math

import numpy as np
from onnx import numpy_helper

_END = np.iinfo(np.int64).max


def full(shape, value, dtype):
    if isinstance(value, Tensor) or np.iscomplexobj(dtype(0)):
        return expand(cast(value, dtype), shape)
    return op.ConstantOfShape(
        list(shape), value=numpy_helper.from_array(np.full(1, value, dtype)), lengths=shape
    )


def arange(length):
    return op.Range(0, cast(length, np.int64), 1, lengths=[length])


def expand(x, shape):
    return op.Expand(x, list(shape), lengths=shape)


def reshape(x, shape):
    return op.Reshape(x, list(shape), allowzero=1, lengths=shape)


def sized(x, *lengths):
    """`x`, which is known to have these lengths where they are not None."""
    return op.Identity(x, lengths=[m if n is None else n for m, n in zip(x.lengths, lengths, strict=True)])


def span(length, start, stop, step):
    """A slice that may go backwards. Slice then moves a start that lies before the axis onto its first element."""
    if not any(isinstance(n, Tensor) for n in (length, start, stop, step)):
        return slice(start, stop, step) if range(length)[start:stop:step] else slice(0)
    backwards = tensor(step < 0)
    start = op.Where(backwards, -1, 0) if start is None else cast(start, np.int64)
    stop = op.Where(backwards, -_END, _END) if stop is None else cast(stop, np.int64)
    return slice(start, op.Where(backwards & (start < -length), 0, stop), step)


def _basic_index(x, index):
    entries = index if isinstance(index, tuple) else (index,)
    axis, cuts = 0, []
    for entry in entries:
        if isinstance(entry, slice):
            cuts += [(axis, entry)] if _cuts(entry) else []
            axis += 1
        elif entry is not None:
            x = op.Gather(x, cast(entry, np.int64), axis=axis)
    lengths, limits = list(x.lengths), []
    for axis, cut in cuts:
        is_fixed = not any(isinstance(n, Tensor) for n in (cut.start, cut.stop, cut.step))
        lengths[axis] = len(range(lengths[axis])[cut]) if is_fixed and lengths[axis] is not None else None
        step = 1 if cut.step is None else cut.step
        start, stop = (0, _END) if isinstance(step, Tensor) or step > 0 else (-1, -_END)
        limits.append(
            [start if cut.start is None else cut.start, stop if cut.stop is None else cut.stop, axis, step]
        )
    if cuts:
        x = op.Slice(x, *map(list, zip(*limits, strict=True)), lengths=lengths)
    kept = [entry for entry in entries if entry is None or isinstance(entry, slice)]
    new_axes = [axis for axis, entry in enumerate(kept) if entry is None]
    return op.Unsqueeze(x, new_axes) if new_axes else x


def _cuts(entry):
    return not (isinstance(entry, slice) and entry.start is entry.stop is entry.step is None)


def put(x, index, value):
    """A copy of `x` after `x[index] = value`, where `value` is a number or has the shape of `x[index]`."""
    index = index if isinstance(index, tuple) else (index,)
    value = cast(value, x.dtype.type)
    singles = [axis for axis, entry in enumerate(index) if not isinstance(entry, slice)]
    if not x.ndim:
        return value
    if not singles:
        return _put_slices(x, index, value if value.ndim else expand(value, x[index].shape))
    if count := sum(axis == k for k, axis in enumerate(singles)):
        rest = put(x[index[:count]], index[count:], value)
        return op.ScatterND(x, list(index[:count]), rest)
    axis = singles[0]
    rest = put(x[(slice(None),) * axis + (index[axis],)], index[:axis] + index[axis + 1 :], value)
    rest = op.Unsqueeze(rest, [axis])
    return op.ScatterElements(x, expand(cast(index[axis], np.int64), rest.shape), rest, axis=axis)


def _put_slices(x, index, value):
    """Join `value` to what lies around it, one axis at a time."""
    for axis, cut in reversed([*enumerate(index)]):
        outer = index[:axis]
        if cut.step is not None:
            places = arange(x.shape[axis])[(cut, *[None] * (x.ndim - axis - 1))]
            value = op.ScatterElements(x[outer], expand(places, value.shape), value, axis=axis)
        elif _cuts(cut):
            pieces = [value] if cut.start is None else [x[(*outer, slice(cut.start))], value]
            if cut.stop is not None:  # It may lie before the start.
                end = cut.stop if cut.start is None else pieces[0].shape[axis] + value.shape[axis]
                pieces.append(x[(*outer, slice(end, None))])
            value = op.Concat(*pieces, axis=axis, lengths=x[outer].lengths)
    return value if value.lengths == x.lengths else op.Identity(value, lengths=x.lengths)


def put_rows(x, first, rows, axis=0):
    """A copy of `x` with `rows` at the positions from `first` on of an axis."""
    count = rows.shape[0]
    rows = reshape(
        rows, [count, *x.shape[:axis], *x.shape[axis + 1 :]]
    )  # A loop that never ran gives no shape.
    if axis:
        rows = op.Transpose(rows, perm=[*range(1, axis + 1), 0, *range(axis + 1, x.ndim)])
    is_whole = not isinstance(first + count, Tensor) and first + count == count == x.lengths[axis]
    return rows if is_whole else put(x, (*[slice(None)] * axis, slice(first, first + count)), rows)


def gather(x, indices, axis):
    """`x[:, …, i, j]`, for integer arrays on the axes from `axis` on."""
    indices = [tensor(cast(index, np.int64)) for index in indices]
    if any(None in index.lengths or index.lengths != indices[0].lengths for index in indices):
        zeros = sum(0 * index for index in indices)
        indices = [index + zeros for index in indices]
    rank, order = indices[0].ndim, list(range(x.ndim))
    coordinates = op.Concat(*(op.Unsqueeze(index, [-1]) for index in indices), axis=-1)
    if not axis:
        return op.GatherND(x, coordinates)
    end = axis + len(indices)
    picked = op.GatherND(op.Transpose(x, perm=order[axis:end] + order[:axis] + order[end:]), coordinates)
    order = list(range(picked.ndim))
    return op.Transpose(picked, perm=order[rank : rank + axis] + order[:rank] + order[rank + axis :])


def compress(x, mask, axis=0):
    """`x[:, …, mask]`, for a mask on the axes from `axis` on."""
    if mask.ndim > 1:
        size = math.prod(mask.shape)
        x, mask = reshape(x, [*x.shape[:axis], size, *x.shape[axis + mask.ndim :]]), reshape(mask, [size])
    return op.Compress(x, mask, axis=axis, lengths=[*x.lengths[:axis], None, *x.lengths[axis + 1 :]])


def places_in(x):
    """The place of each element in the flattened array. Indexing this tells where an assignment lands."""
    return reshape(arange(math.prod(x.shape)), x.shape)


def scatter(x, places, value, reduction="none"):
    """A copy of `x` after `x.flat[places] = value`, where `value` is a number or has the shape of `places`."""
    value = cast(value, x.dtype.type)
    value = value if value.ndim else expand(value, places.shape)
    flat = [
        y if y.ndim == 1 else reshape(y, [math.prod(y.shape)]) for y in (x, cast(places, np.int64), value)
    ]
    result = op.ScatterElements(*flat, reduction=reduction)
    return result if x.ndim == 1 else reshape(result, x.shape)


def scatter_extreme(x, places, value, reduction):
    """The reductions "max" and "min" pass over NaN."""
    has_nan = scatter(cast(op.IsNaN(x), np.int64), places, op.IsNaN(cast(value, x.dtype.type)), "add")
    return op.Where(has_nan > 0, np.nan, scatter(x, places, value, reduction))


def stack(arrays, axis=0):
    return op.Concat(*(op.Unsqueeze(x, [axis]) for x in arrays), axis=axis)
