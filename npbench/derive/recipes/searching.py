"""Finding, choosing and limiting elements."""

from typing import Any

import numpy as np

from npbench.derive.recipes.arranging import along, diagonal_places, on_axis
from npbench.derive.recipes.table import Array, Operand, Static, is_sequence, recipe
from npbench.errors import Unsupported


@recipe()
def clip(a: Array, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Array:
    low, high = min if a_min is None else a_min, max if a_max is None else a_max
    raised = a.copy() if low is None else np.maximum(a, low)
    return raised if high is None else np.minimum(raised, high)


@recipe()
def flatnonzero(a: Array) -> Array:
    return np.arange(a.size)[(a if a.dtype == bool else a != 0).ravel()]


@recipe()
def nonzero(a: Array) -> tuple[Array, ...]:
    return np.unravel_index(np.flatnonzero(a), a.shape)


@recipe()
def unravel_index(indices: Array, shape: Any) -> tuple[Array, ...]:
    found = []
    for length in tuple(shape)[:0:-1] if np.ndim(shape) else ():
        found.append(indices % length)
        indices = indices // length
    return (indices, *found[::-1])


@recipe(helper=True)
def searchsorted(a: Array, v: Array, side: Static = "left", sorter: Array = None) -> Array:
    if sorter is not None:
        a = a[sorter]
    # All values are bisected together, so that every framework can do it with whole arrays.
    found = np.zeros(v.shape, int)
    step = 1
    while 2 * step <= len(a):
        step *= 2
    while 0 < step <= len(a):
        probe = a[np.minimum(found + step, len(a)) - 1]
        below = (probe < v) | ((v != v) & (probe == probe)) if side == "left" else (probe <= v) | (v != v)
        found = np.where(below & (found + step <= len(a)), found + step, found)
        step //= 2
    return found


@recipe()
def digitize(x: Array, bins: Array, right: Static = False) -> Array:
    falls = bins[0] > bins[-1]
    found = np.searchsorted(np.where(falls, bins[::-1], bins), x, "left" if right else "right")
    return np.where(falls, len(bins) - found, found)


@recipe()
def argwhere(a: Array) -> Array:
    return np.stack(np.nonzero(a), 1)


def _within(indices: Array, length: Any, mode: str) -> Array:
    indices = indices.astype(int) if indices.dtype == bool else indices
    if mode == "raise":
        return indices
    indices = indices.astype(int, copy=False)
    return indices % length if mode == "wrap" else np.clip(indices, 0, length - 1)


@recipe()
def ravel_multi_index(multi_index: Any, dims: Any, mode: Static = "raise", order: Static = "C") -> Array:
    lengths = tuple(dims)
    modes = [mode] * len(lengths) if isinstance(mode, str) else mode
    found = None
    for axis in list(range(len(lengths)))[:: 1 if order == "C" else -1]:
        index = _within(np.asarray(multi_index[axis], int), lengths[axis], modes[axis])
        found = index.copy() if found is None else found * lengths[axis] + index
    return found


@recipe()
def take(a: Array, indices: Array, axis: Static = None, *, mode: Static = "raise") -> Array:
    if axis is None:
        a, axis = a.ravel(), 0
    return a[along(axis % a.ndim, _within(indices, a.shape[axis], mode))].copy()


def _beside(a: Array, indices: Array, axis: int) -> tuple[Array, ...]:
    """A subscript with `indices` on one axis, and every position on the others."""
    return tuple(
        indices if one == axis % a.ndim else on_axis(np.arange(a.shape[one]), one, a.ndim)
        for one in range(a.ndim)
    )


@recipe()
def take_along_axis(arr: Array, indices: Array, axis: Static = -1) -> Array:
    return arr.ravel()[indices] if axis is None else arr[_beside(arr, indices, axis)]


@recipe()
def put_along_axis(arr: Array, indices: Array, values: Any, axis: Static) -> None:
    if axis is None:
        arr[np.unravel_index(indices % arr.size, arr.shape)] = values
    else:
        arr[_beside(arr, indices, axis)] = values


@recipe("put", "ndarray.put")
def put(a: Array, ind: Array, v: Array, mode: Static = "raise") -> None:
    places = _within(ind.ravel(), a.size, mode)
    a[np.unravel_index(places, a.shape)] = np.resize(v, len(places)) if v.ndim else v


@recipe("flatiter.__setitem__")
def set_flat(a: Array, key: Any, value: Any) -> None:
    if isinstance(key, slice) or key is ... or np.asarray(key).dtype == bool:
        key = np.arange(a.size)[key]
    if np.ndim(key):
        np.put(a, key, value)
    else:
        a[np.unravel_index(key, a.shape)] = value


@recipe()
def copyto(dst: Array, src: Any, casting: Static = "same_kind", where: Any = True) -> None:
    dst[...] = src if where is True else np.where(where, np.asarray(src, dst.dtype), dst)


@recipe()
def putmask(a: Array, mask: Array, values: Array) -> None:
    np.copyto(a, np.resize(values, a.shape) if values.ndim else values, where=mask.reshape(a.shape))


@recipe()
def place(arr: Array, mask: Array, vals: Array) -> None:
    chosen = mask.astype(bool, copy=False).ravel()
    np.putmask(arr, chosen, vals.ravel()[(np.cumsum(chosen) - 1) % vals.size] if vals.ndim else vals)


@recipe()
def fill_diagonal(a: Array, val: Operand, wrap: Static = False) -> None:
    if wrap:
        raise Unsupported("wrap=True is not supported; assign to a.flat[:: a.shape[1] + 1]")
    steps, _ = diagonal_places(a.shape[0], a.shape[1], 0)
    a[(steps,) * a.ndim] = np.resize(val, len(steps)) if np.ndim(val) else val


@recipe()
def compress(condition: Array, a: Array, axis: Static = None) -> Array:
    return np.take(a, np.flatnonzero(condition), axis)


@recipe("ndarray.compress")
def compress_method(a: Array, condition: Array, axis: Static = None) -> Array:
    return np.compress(condition, a, axis)


@recipe()
def extract(condition: Array, arr: Array) -> Array:
    return np.compress(condition.ravel(), arr)


@recipe()
def select(condlist: Any, choicelist: Any, default: Any = 0) -> Array:
    choices = [np.asarray(one) if np.ndim(one) else one for one in tuple(choicelist)]
    found = np.asarray(default, np.result_type(*choices, default))
    for condition, choice in list(zip(tuple(condlist), choices, strict=True))[::-1]:
        found = np.where(condition, choice, found)
    return found


@recipe()
def choose(a: Array, choices: Any, *, mode: Static = "raise") -> Array:
    a = _within(a, len(choices), mode)
    if is_sequence(choices):
        return np.select([a == place for place in range(len(choices))], choices, False)
    table = np.asarray(choices)
    others = [on_axis(np.arange(table.shape[axis]), axis, table.ndim) for axis in range(1, table.ndim)]
    return table[(a, *others)].copy()


@recipe()
def piecewise(x: Array, condlist: Any, funclist: Any, *args: Any, **kw: Any) -> Array:
    if not x.ndim:
        raise Unsupported("np.piecewise of a number is not supported; use `if`")
    masks = list(tuple(condlist)) if np.ndim(condlist) > x.ndim else [condlist]
    if len(funclist) > len(masks):
        masks = [*masks, ~np.any(masks, 0)]
    found = np.zeros_like(x)
    for mask, piece in zip(masks, funclist, strict=True):
        found[mask] = piece if np.isscalar(piece) else piece(x[mask], *args, **kw)
    return found


@recipe()
def trim_zeros(filt: Array, trim: Static = "fb") -> Array:
    if filt.ndim != 1:
        raise Unsupported("np.trim_zeros is supported for vectors only; slice each axis")
    places, length = np.arange(len(filt)), len(filt)
    first = np.where(filt != 0, places, length).min(initial=length) if "f" in trim.lower() else None
    end = np.where(filt != 0, places + 1, 0).max(initial=0) if "b" in trim.lower() else None
    return filt[first:end]
