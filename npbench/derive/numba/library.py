"""NumPy functions that Numba lacks, or has without `axis`, written in simpler NumPy.

A call to `np.f` becomes a call to a copy of `f` here if its arguments fit, and that copy is derived like the
user's own code. Branches that never run are dropped, so each may have its own types. Inside `f`, `np.f` is
Numba's.
"""

from typing import Any

import numpy as np

# Statistics


def mean(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    values = np.asarray(a)
    if np.issubdtype(values.dtype, np.inexact):
        total = np.sum(values, axis=axis, keepdims=keepdims)
    else:
        total = np.sum(values, axis=axis, dtype=np.float64, keepdims=keepdims)
    return total / (values.size // max(np.size(total), 1))


def var(a: Any, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    values = np.asarray(a)
    centre = np.mean(values, axis=axis, keepdims=True)
    total = np.sum(np.abs(values - centre) ** 2, axis=axis, keepdims=keepdims)
    return total / max(values.size // max(centre.size, 1) - ddof, 0)


def std(a: Any, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    return np.sqrt(np.var(a, axis=axis, ddof=ddof, keepdims=keepdims))


def nansum(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return np.sum(np.where(np.isnan(a), 0, a), axis=axis, keepdims=keepdims)


def nanmean(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    total = np.nansum(a, axis=axis, keepdims=keepdims)
    return total / np.sum(~np.isnan(a), axis=axis, dtype=total.dtype, keepdims=keepdims)


def average(a: Any, axis: Any = None, weights: Any = None) -> Any:
    if weights is None:
        return np.mean(a, axis)
    if weights.ndim == a.ndim:
        return np.sum(a * weights, axis) / np.sum(weights, axis)
    return np.sum(np.moveaxis(a, axis, -1) * weights, -1) / np.sum(weights)


def ptp(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return np.max(a, axis=axis, keepdims=keepdims) - np.min(a, axis=axis, keepdims=keepdims)


def count_nonzero(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return np.sum(a != 0, axis=axis, keepdims=keepdims)


def norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    if ord is None or ord == "fro":
        return np.sqrt(np.sum(np.abs(x * 1.0) ** 2, axis=axis, keepdims=keepdims))
    if isinstance(axis, tuple) or (axis is None and x.ndim > 1):
        assert axis is None and not keepdims, "this matrix norm takes no axis here"
        return np.linalg.norm(x, ord)
    magnitude = np.abs(x * 1.0)
    if ord == np.inf:
        return np.max(magnitude, axis=axis, keepdims=keepdims)
    assert ord > 0, "only norms of positive order are derived"
    return np.sum(magnitude**ord, axis=axis, keepdims=keepdims) ** (1.0 / ord)


def histogram(a: Any, bins: Any = 10, range: Any = None, *, weights: Any = None) -> Any:
    values = np.ravel(a)
    if np.ndim(bins) == 1:
        edges = np.asarray(bins)
    else:
        if range is None:
            low, high = np.min(values), np.max(values)
        else:
            low, high = range
        assert low < high, "the range of the histogram is empty"
        edges = np.linspace(low, high, bins + 1).astype((values[:1] * 1.0).dtype)
    inside = (values >= edges[0]) & (values <= edges[-1])
    slots = np.minimum(np.searchsorted(edges, values[inside], side="right") - 1, len(edges) - 2)
    if weights is None:
        return np.bincount(slots, minlength=len(edges) - 1), edges
    totals = np.bincount(slots, np.ravel(weights)[inside], len(edges) - 1)
    return totals.astype(weights.dtype), edges


# Along an axis


def apply_along_axis(func1d: Any, axis: int, arr: Any) -> Any:
    if arr.ndim == 1:
        return func1d(arr)
    moved = np.moveaxis(arr, axis, -1)
    rows = moved.copy().reshape(-1, moved.shape[-1])
    first = func1d(rows[0])
    results = np.empty((len(rows),) + np.shape(first), np.asarray(first).dtype)
    results[0] = first
    for i in range(1, len(rows)):
        results[i] = func1d(rows[i])
    if np.ndim(first) == 0:
        return results.reshape(moved.shape[:-1])
    return np.ascontiguousarray(np.moveaxis(results.reshape(moved.shape[:-1] + first.shape), -1, axis))


def _along(function: Any, a: Any, axis: Any, keepdims: bool = False) -> Any:
    if axis is None:
        assert not keepdims, "keepdims needs an axis here"
        return function(np.ravel(np.asarray(a)))
    if keepdims:
        return np.expand_dims(np.apply_along_axis(function, axis, a), axis)
    return np.apply_along_axis(function, axis, np.asarray(a))


def sort(a: Any, axis: Any = -1, kind: Any = None) -> Any:
    return _along(np.sort, a, axis)


def _stable_argsort(a: Any) -> Any:
    return np.argsort(a, kind="stable")


def argsort(a: Any, axis: Any = -1, kind: Any = None) -> Any:
    if kind == "stable":
        return _along(_stable_argsort, a, axis)
    return _along(np.argsort, a, axis)


def argmax(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return _along(np.argmax, a, axis, keepdims)


def argmin(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return _along(np.argmin, a, axis, keepdims)


def median(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return _along(np.median, a, axis, keepdims)


def accumulate(ufunc: Any, array: Any, axis: int = 0) -> Any:
    """`ufunc.accumulate`, which widens small integers as `ufunc.reduce` does."""
    result = array.astype(ufunc.reduce(array[:1], axis=None).dtype)
    steps = np.moveaxis(result, axis, 0)
    for i in range(1, len(steps)):
        steps[i] = ufunc(steps[i - 1], steps[i])
    return result


def cumsum(a: Any, axis: Any = None) -> Any:
    return _along(np.cumsum, a, axis)


def cumprod(a: Any, axis: Any = None) -> Any:
    return _along(np.cumprod, a, axis)


def diff(a: Any, n: int = 1, axis: int = -1) -> Any:
    assert n > 0, "np.diff with n=0 returns its argument"
    result = np.moveaxis(a, axis, 0)
    for _ in range(n):
        if a.dtype == np.bool_:
            result = result[1:] != result[:-1]
        else:
            result = result[1:] - result[:-1]
    return np.moveaxis(result, 0, axis)


def _slope(f: Any, spacing: Any, axis: int) -> Any:
    assert np.ndim(spacing) == 0 and np.issubdtype(f.dtype, np.inexact), (
        "np.gradient needs floats, evenly spaced"
    )
    result = np.empty_like(f)
    values, slopes = np.moveaxis(f, axis, 0), np.moveaxis(result, axis, 0)
    slopes[1:-1] = (values[2:] - values[:-2]) / (2.0 * spacing)
    slopes[0] = (values[1] - values[0]) / spacing
    slopes[-1] = (values[-1] - values[-2]) / spacing
    return result


def gradient(f: Any, spacing: Any = 1.0, /, *, axis: Any = None) -> Any:
    if axis is not None:
        return _slope(f, spacing, axis)
    if f.ndim == 1:
        return _slope(f, spacing, 0)
    assert f.ndim == 2, "np.gradient needs an axis here"
    return _slope(f, spacing, 0), _slope(f, spacing, 1)


# Rearranging


def flatten(a: Any) -> Any:
    return a.copy().reshape(-1)


def flip(m: Any, axis: Any = None) -> Any:
    if axis is None:
        return np.flip(m)
    return np.moveaxis(np.moveaxis(m, axis, 0)[::-1], 0, axis)


def diagonal(a: Any) -> Any:
    assert a.ndim == 2, "only the diagonal of a matrix is derived"
    return np.lib.stride_tricks.as_strided(a, (min(a.shape),), (a.strides[0] + a.strides[1],))


def split(ary: Any, indices_or_sections: Any, axis: int = 0) -> Any:
    moved = np.moveaxis(ary, axis, 0)
    if np.ndim(indices_or_sections) == 0:
        cuts = [k * len(moved) // indices_or_sections for k in range(indices_or_sections + 1)]
    else:
        cuts = [0] + [int(cut) for cut in indices_or_sections] + [len(moved)]
    return [np.moveaxis(moved[cuts[k] : cuts[k + 1]], 0, axis) for k in range(len(cuts) - 1)]


def tril(m: Any, k: int = 0) -> Any:
    rows, columns = np.arange(m.shape[-min(m.ndim, 2)])[:, None], np.arange(m.shape[-1])
    return np.where(columns <= rows + k, m, False)


def triu(m: Any, k: int = 0) -> Any:
    rows, columns = np.arange(m.shape[-min(m.ndim, 2)])[:, None], np.arange(m.shape[-1])
    return np.where(columns >= rows + k, m, False)


def _roll_axis(a: Any, shift: int, axis: int) -> Any:
    result = np.empty_like(a)
    old, new = np.moveaxis(a, axis, 0), np.moveaxis(result, axis, 0)
    cut = shift % len(old)
    new[cut:] = old[: len(old) - cut]
    new[:cut] = old[len(old) - cut :]
    return result


def roll(a: Any, shift: Any, axis: Any = None) -> Any:
    if axis is None:
        return _roll_axis(np.ravel(a), shift, 0).reshape(a.shape)
    if isinstance(axis, tuple):
        assert len(axis) == 2, "np.roll is derived along one or two axes"
        if isinstance(shift, tuple):
            return _roll_axis(_roll_axis(a, shift[0], axis[0]), shift[1], axis[1])
        return _roll_axis(_roll_axis(a, shift, axis[0]), shift, axis[1])
    return _roll_axis(a, shift, axis)


def take(a: Any, indices: Any, axis: Any = None) -> Any:
    if axis is None:
        return np.ravel(a)[np.asarray(indices)]
    if np.ndim(indices) == 0:
        return np.moveaxis(a, axis, 0)[indices].copy()
    if axis == 0:
        return a[np.asarray(indices)]
    assert np.ndim(indices) == 1, "np.take along a later axis needs a vector of indices here"
    return np.ascontiguousarray(np.moveaxis(np.moveaxis(a, axis, 0)[np.asarray(indices)], 0, axis))


def repeat(a: Any, repeats: Any, axis: Any = None) -> Any:
    if axis is None:
        return np.repeat(a, repeats)
    return np.take(a, np.repeat(np.arange(a.shape[axis]), repeats), axis)


def tile(A: Any, reps: Any) -> Any:
    if not isinstance(reps, tuple):
        return np.take(A, np.arange(reps * A.shape[-1]) % A.shape[-1], -1)
    assert len(reps) == 2 and A.ndim <= 2, "np.tile is derived for matrices"
    block = np.atleast_2d(A)
    rows, columns = block.shape
    return block[np.arange(reps[0] * rows)[:, None] % rows, np.arange(reps[1] * columns) % columns]


def _pad_axis(a: Any, axis: int, widths: Any, mode: str, value: Any) -> Any:
    n, before = a.shape[axis], widths[axis, 0]
    places = np.arange(-before, n + widths[axis, 1])
    if mode == "wrap":
        return np.take(a, places % n, axis)
    if mode == "reflect":
        return np.take(a, n - 1 - np.abs(places % max(2 * n - 2, 1) - (n - 1)), axis)
    if mode == "symmetric":
        return np.take(a, np.minimum(places % (2 * n), (-1 - places) % (2 * n)), axis)
    result = np.take(a, np.clip(places, 0, n - 1), axis)
    if mode != "edge":
        assert mode == "constant" and np.ndim(value) == 0, "this mode of np.pad is not derived"
        np.moveaxis(result, axis, 0)[:before] = value
        np.moveaxis(result, axis, 0)[before + n :] = value
    return result


def pad(array: Any, pad_width: Any, mode: str = "constant", *, constant_values: Any = 0) -> Any:
    assert array.ndim <= 4, "np.pad is derived for up to four dimensions"
    widths = np.zeros((array.ndim, 2), np.int64) + np.asarray(pad_width)
    result = _pad_axis(array, 0, widths, mode, constant_values)
    if array.ndim > 1:
        result = _pad_axis(result, 1, widths, mode, constant_values)
    if array.ndim > 2:
        result = _pad_axis(result, 2, widths, mode, constant_values)
    if array.ndim > 3:
        result = _pad_axis(result, 3, widths, mode, constant_values)
    return result


def stack(arrays: Any, axis: int = 0) -> Any:
    if isinstance(arrays, tuple):
        return np.stack(arrays, axis)
    if axis == 0:
        return np.array(arrays)
    return np.ascontiguousarray(np.moveaxis(np.array(arrays), 0, axis))


def concatenate(arrays: Any, axis: int = 0) -> Any:
    if isinstance(arrays, tuple):
        return np.concatenate(arrays, axis)
    shape = np.moveaxis(arrays[0], axis, 0).shape
    result = np.empty((sum([part.shape[axis] for part in arrays]),) + shape[1:], arrays[0].dtype)
    start = 0
    for part in arrays:
        assert part.dtype == result.dtype, "the arrays in a list need one dtype"
        result[start : start + part.shape[axis]] = np.moveaxis(part, axis, 0)
        start += part.shape[axis]
    return np.ascontiguousarray(np.moveaxis(result, 0, axis))


def vstack(tup: Any) -> Any:
    if isinstance(tup, tuple):
        return np.vstack(tup)
    return np.concatenate([np.atleast_2d(part) for part in tup])


def hstack(tup: Any) -> Any:
    if isinstance(tup, tuple):
        return np.hstack(tup)
    return np.concatenate(tup, min(tup[0].ndim - 1, 1))


# Making arrays


def linspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True, *, dtype: Any = None) -> Any:
    """Rounds as NumPy's does, which Numba's does not."""
    assert np.ndim(start) == np.ndim(stop) == 0, "np.linspace is derived for scalar ends"
    first, span = start * 1.0, stop * 1.0 - start
    points = np.arange(num).astype(np.asarray(span).dtype) * (span / max(num - endpoint, 1)) + first
    if endpoint and num > 1:
        points[-1] = stop
    if dtype is None:
        return points
    if np.issubdtype(dtype, np.integer):
        return np.floor(points).astype(dtype)
    return points.astype(dtype)


def _spread(vector: Any, shape: Any) -> Any:
    result = np.empty(shape, vector.dtype)
    result[...] = vector
    return result


def meshgrid(x: Any, y: Any, z: Any = None, *, indexing: str = "xy", sparse: bool = False) -> Any:
    if z is None:
        if indexing == "ij":
            a, b, plane = x[:, None], y[None, :], (len(x), len(y))
        else:
            a, b, plane = x[None, :], y[:, None], (len(y), len(x))
        if sparse:
            return a.copy(), b.copy()
        return _spread(a, plane), _spread(b, plane)
    if indexing == "ij":
        a, b, space = x[:, None, None], y[None, :, None], (len(x), len(y), len(z))
    else:
        a, b, space = x[None, :, None], y[:, None, None], (len(y), len(x), len(z))
    if sparse:
        return a.copy(), b.copy(), z[None, None, :].copy()
    return _spread(a, space), _spread(b, space), _spread(z, space)


def outer(a: Any, b: Any) -> Any:
    return np.ravel(a)[:, None] * np.ravel(b)


def clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    low, high = a_min if min is None else min, a_max if max is None else max
    if low is None:
        return np.minimum(a, high)
    if high is None:
        return np.maximum(a, low)
    return np.minimum(np.maximum(a, low), high)
