"""Reading `x[index]`, and the tensor that `x[index] = value` leaves."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from npbench.derive.onnx.graph import BOOL, INDEX, emit
from npbench.derive.onnx.library.arithmetic import where
from npbench.derive.onnx.tensor import (
    Tensor,
    broadcast,
    cast,
    concatenate,
    expand,
    guard,
    iota,
    lowers,
    moveaxis,
    of_parts,
    ravel,
    reshape,
    tensor,
    unsqueeze,
    vector,
)
from npbench.errors import Unsupported

ALL = slice(None)
_END = 2**63 - 1


def _entries(x: Tensor, index: Any) -> list[Any]:
    """The index as slices, tensors, None and `...`, with whole slices for the axes that it leaves out."""
    entries = [
        entry if entry is None or entry is ... or isinstance(entry, slice) else tensor(entry)
        for entry in (index if isinstance(index, tuple) else [index])
    ]
    used = sum(_axes_used(entry) for entry in entries)
    if used > x.ndim:
        raise Unsupported(f"{used} indices are too many for {x.ndim} axes")
    after = entries.index(...) + 1 if ... in entries else len(entries)
    return entries[:after] + [ALL] * (x.ndim - used) + entries[after:]


def _axes_used(entry: Any) -> int:
    if not isinstance(entry, Tensor):
        return int(isinstance(entry, slice))
    if entry.dtype == BOOL and not entry.ndim:
        raise Unsupported("a single truth value as an index is not translated")
    return entry.ndim if entry.dtype == BOOL else 1


def is_basic(x: Tensor, index: Any) -> bool:
    """Whether the index holds no array, so that NumPy makes a view."""
    return not any(isinstance(entry, Tensor) and entry.ndim for entry in _entries(x, index))


def is_whole(entry: Any) -> bool:
    return isinstance(entry, slice) and entry.start is None and entry.stop is None and entry.step is None


@lowers(operator.getitem)
def get(x: Tensor, index: Any) -> Tensor:
    entries = _entries(x, index)
    if not is_basic(x, index):
        return _get_advanced(x, entries)
    per_axis = [entry for entry in entries if isinstance(entry, slice | Tensor)]
    slices = [entry for entry in per_axis if isinstance(entry, slice)]
    axis = 0
    for entry in per_axis:
        if isinstance(entry, slice):
            axis += 1
        else:
            x = take(x, entry, axis)
    kept = [entry for entry in entries if entry is None or isinstance(entry, slice)]
    return unsqueeze(_slice(x, slices), [axis for axis, entry in enumerate(kept) if entry is None])


def _get_advanced(x: Tensor, entries: list[Any]) -> Tensor:
    arrays = [k for k, entry in enumerate(entries) if isinstance(entry, Tensor)]
    basic: list[Any] = []
    picks: dict[int, Tensor] = {}
    for entry in entries:
        if isinstance(entry, Tensor):
            if entry.dtype == BOOL and len(arrays) == 1:
                picks[len(basic)] = entry
            else:
                picks |= enumerate(nonzero(entry) if entry.dtype == BOOL else [entry], len(basic))
            basic += [ALL] * _axes_used(entry)
        elif entry is not ...:
            basic.append(entry)
    x, first = get(x, tuple(basic)), min(picks)
    if picks[first].dtype == BOOL:
        return _compress(x, picks[first], first)
    if len(picks) == 1:
        return take(x, picks[first], first)
    columns = broadcast(*(cast(pick, INDEX) for pick in picks.values()))
    coordinates = concatenate([unsqueeze(column, -1) for column in columns], -1)
    x = moveaxis(x, list(picks), range(len(picks)))
    x = x.move("GatherND", columns[0].shape + x.shape[len(picks) :], coordinates.value)
    # The new axes replace the indexed ones if those are neighbours, and otherwise come first.
    rank = columns[0].ndim
    return moveaxis(x, range(rank), range(first, first + rank)) if arrays[-1] - arrays[0] < len(arrays) else x


def _compress(x: Tensor, mask: Tensor, axis: int) -> Tensor:
    if mask.ndim > 1:
        x = reshape(x, (*x.dims[:axis], mask.size, *x.dims[axis + mask.ndim :]))
    return x.move("Compress", (*x.shape[:axis], None, *x.shape[axis + 1 :]), ravel(mask).value, axis=axis)


@lowers(np.take)
def take(a: Any, indices: Any, axis: int | None = None) -> Tensor:
    x, picks = ravel(a) if axis is None else tensor(a), cast(indices, INDEX)
    axis = normalize_axis_index(axis or 0, x.ndim)
    return x.move("Gather", x.shape[:axis] + picks.shape + x.shape[axis + 1 :], picks.value, axis=axis)


@lowers(np.take_along_axis, memory="unordered")
def take_along_axis(arr: Tensor, indices: Tensor, axis: int = -1) -> Tensor:
    axis = normalize_axis_index(axis, arr.ndim)
    picks = expand(cast(indices, INDEX), [1 if k == axis else n for k, n in enumerate(arr.dims)])
    x = expand(arr, [1 if k == axis else n for k, n in enumerate(picks.dims)])
    return x.move("GatherElements", picks.shape, picks.value, axis=axis)


@lowers(np.nonzero)
def nonzero(a: Any) -> tuple[Tensor, ...]:
    mask = cast(a, BOOL)
    return tuple(Tensor(emit("NonZero", [mask.value], INDEX, (mask.ndim, None))))


def along(x: Tensor, axis: int, entry: Any) -> Tensor:
    return get(x, (ALL,) * normalize_axis_index(axis, x.ndim) + (entry,))


def _slice(x: Tensor, slices: Sequence[slice]) -> Tensor:
    shape = list(x.shape)
    cuts = []
    for axis, given in enumerate(slices):
        if is_whole(given):
            continue
        start, stop, step = _limits(given)
        if isinstance(step, Tensor) and not (step.value.bounds and step.value.bounds[0] > 0):
            step = guard(step, step < 0, "a slice with a computed negative step is not translated")
        elif isinstance(step, int) and step < 0 and start is not None:
            # Slice moves a start that lies before the array onto its first element, where Python takes nothing.
            stop = _where(start < -x.dims[axis], 0, -_END if stop is None else stop)
        backwards = isinstance(step, int) and step < 0
        shape[axis] = _length(x.shape[axis], *_limits(given))
        start = (-1 if backwards else 0) if start is None else start
        stop = (-_END if backwards else _END) if stop is None else stop
        cuts.append((start, stop, axis, step))
    return x.move("Slice", tuple(shape), *map(vector, zip(*cuts, strict=True))) if cuts else x


def _where(condition: Any, a: Any, b: Any) -> Any:
    return where(condition, a, b) if isinstance(condition, Tensor) else a if condition else b


def _limits(given: slice) -> list[Any]:
    """Start, stop and step, each None, an int or a 64-bit scalar."""
    limits = [given.start, given.stop, 1 if given.step is None else given.step]
    scalars = [None if limit is None else cast(limit, INDEX) for limit in limits]
    return [x if x is None or x.known is None else x.known for x in scalars]


def _length(n: int | None, start: Any, stop: Any, step: Any) -> int | None:
    if n is None or isinstance(step, Tensor):
        return None
    if not isinstance(start, Tensor) and not isinstance(stop, Tensor):
        return len(range(n)[start:stop:step])
    if not (_inside(start, n) and _inside(stop, n)) or step < 0:
        return None
    (base, low), (other, high) = (x.value.offset or (x.value, 0) for x in (start, stop))
    return len(range(low, high, step)) if base is other else None


def _inside(limit: Any, n: int | None) -> bool:
    bounds = limit.value.bounds if isinstance(limit, Tensor) else None
    return bounds is not None and n is not None and 0 <= bounds[0] and bounds[1] <= n


def put(x: Tensor, index: Any, value: Any) -> Tensor:
    """`x` with `value` at `index`."""
    value = cast(value, x.dtype)
    entries = [entry for entry in _entries(x, index) if entry is not ...]
    if is_basic(x, index):
        target = get(x, index)
        value = _fit(value, target)
        if None in entries:
            entries = [entry for entry in entries if entry is not None]
            value = reshape(value, get(x, tuple(entries)).dims)
        return _put_basic(x, entries, value)
    mask = entries[0]
    if isinstance(mask, Tensor) and mask.dtype == BOOL and all(map(is_whole, entries[1:])) and not value.ndim:
        return where(unsqueeze(mask, list(range(mask.ndim, x.ndim))), value, x)
    return scatter(x, get(positions(x), index), value)


def _fit(value: Tensor, target: Tensor) -> Tensor:
    """`value` broadcast to the shape of `target`; NumPy lets it have more leading axes of length 1."""
    if value.ndim > target.ndim:
        value = reshape(value, value.dims[value.ndim - target.ndim :])
    return expand(value, target.dims)


def _put_basic(x: Tensor, entries: list[Any], value: Tensor) -> Tensor:
    """Replace along one axis at a time, single indices first, so that only the last step copies all of `x`."""
    cuts = [axis for axis, entry in enumerate(entries) if not is_whole(entry)]
    if not cuts:
        return _shaped_as(value, x)
    axis = min(cuts, key=lambda axis: isinstance(entries[axis], slice))
    entry = entries[axis]
    if isinstance(entry, Tensor):
        inner = _put_basic(take(x, entry, axis), entries[:axis] + entries[axis + 1 :], value)
        if axis == 0:
            return _scatter("ScatterND", x, unsqueeze(cast(entry, INDEX), 0), inner)
        return scatter_along(x, cast(entry, INDEX), unsqueeze(inner, axis), axis)
    inner = _put_basic(along(x, axis, entry), [*entries[:axis], ALL, *entries[axis + 1 :]], value)
    start, stop, step = _limits(entry)
    if isinstance(step, Tensor) or step != 1:
        rows = unsqueeze(get(iota(x.dims[axis]), entry), list(range(1, x.ndim - axis)))
        return scatter_along(x, rows, inner, axis)
    before = [] if start is None else [along(x, axis, slice(start))]
    end = (before[0].dims[axis] if before else 0) + inner.dims[axis]
    after = [] if stop is None else [along(x, axis, slice(end if before else stop, None))]
    return _shaped_as(concatenate([*before, inner, *after], axis), x)


def _shaped_as(value: Tensor, x: Tensor) -> Tensor:
    """`value`, with the lengths that it is known to share with `x`."""
    return value if value.shape == x.shape else value.move("Identity", x.shape)


def positions(x: Tensor) -> Tensor:
    """Each element's place in `ravel(x)`. Indexing or viewing this tells where an assignment lands."""
    return reshape(iota(x.size), x.dims)


def scatter(x: Tensor, places: Tensor, value: Any, reduction: str = "none") -> Tensor:
    value = ravel(_fit(cast(value, x.dtype), places))
    flat = _scatter("ScatterElements", ravel(x), ravel(places), value, axis=0, reduction=reduction)
    return flat if x.ndim == 1 else reshape(flat, x.dims)


def scatter_along(x: Tensor, indices: Tensor, value: Tensor, axis: int) -> Tensor:
    return _scatter("ScatterElements", x, expand(indices, value.dims), value, axis=axis)


def _scatter(op: str, x: Tensor, indices: Tensor, value: Tensor, **attributes: Any) -> Tensor:
    pairs = zip(x.parts, value.parts, strict=True)
    return of_parts(
        emit(op, [old, indices.value, new], old.dtype, x.shape, **attributes) for old, new in pairs
    )
