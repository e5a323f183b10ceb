"""NumPy's functions in terms of simpler ones. This file is translated like a reference, and never run.

Each has the name and the leading arguments of NumPy's. None writes to an argument unless NumPy's does.
"""

from typing import Any

import numpy as np


def zeros(shape: Any, dtype: Any = float) -> Any:
    return np.full(shape, 0, np.dtype(dtype))


def ones(shape: Any, dtype: Any = float) -> Any:
    return np.full(shape, 1, np.dtype(dtype))


def zeros_like(a: Any, dtype: Any = None) -> Any:
    return np.full_like(a, 0, dtype)


def ones_like(a: Any, dtype: Any = None) -> Any:
    return np.full_like(a, 1, dtype)


def eye(N: Any, M: Any = None, k: Any = 0, dtype: Any = float) -> Any:
    return (np.arange(N)[:, None] + k == np.arange(N if M is None else M)).astype(dtype)


def identity(n: Any, dtype: Any = float) -> Any:
    return np.eye(n, dtype=dtype)


def tri(N: Any, M: Any = None, k: Any = 0, dtype: Any = float) -> Any:
    return (np.arange(N)[:, None] + k >= np.arange(N if M is None else M)).astype(dtype)


def tril(m: Any, k: Any = 0) -> Any:
    return np.where(np.tri(m.shape[-2], m.shape[-1], k, bool), m, m.dtype.type(0))


def triu(m: Any, k: Any = 0) -> Any:
    return np.where(np.tri(m.shape[-2], m.shape[-1], k - 1, bool), m.dtype.type(0), m)


def diag(v: Any) -> Any:
    return np.diagonal(v) if v.ndim == 2 else np.where(np.eye(len(v), dtype=bool), v, v.dtype.type(0))


def fill_diagonal(a: Any, val: Any) -> None:
    np.diagonal(a)[:] = val


def trace(a: Any) -> Any:
    return np.sum(np.diagonal(a))


def linspace(start: Any, stop: Any, num: Any = 50, endpoint: bool = True, *, dtype: Any = None) -> Any:
    span = np.asarray((stop - start) * 1.0).item()
    steps = (
        np.arange(num).astype(np.result_type(span)) * (span / max(num - 1 if endpoint else num, 1)) + start
    )
    if endpoint and num > 1:
        steps[-1] = stop
    return (
        steps if dtype is None else (steps if np.dtype(dtype).kind in "fc" else np.floor(steps)).astype(dtype)
    )


def indices(dimensions: Any) -> Any:
    return np.stack(np.meshgrid(*[np.arange(size) for size in dimensions], indexing="ij"))


def meshgrid(*xi: Any, indexing: str = "xy") -> Any:
    if indexing == "xy" and len(xi) > 1:
        grids = np.meshgrid(xi[1], xi[0], *xi[2:], indexing="ij")
        return (grids[1], grids[0], *grids[2:])
    shape = tuple([len(x) for x in xi])
    last = len(xi) - 1
    return tuple([np.full(shape, x[(slice(None),) + (None,) * (last - n)]) for n, x in enumerate(xi)])


# Shapes


def ravel(a: Any) -> Any:
    return np.reshape(np.ascontiguousarray(a), -1)


def flatten(a: Any) -> Any:
    return np.reshape(np.copy(a), -1)


def stack(arrays: Any, axis: int = 0) -> Any:
    return np.moveaxis(np.array(arrays), 0, axis)


def hstack(tup: Any) -> Any:
    parts = [part if np.ndim(part) else np.reshape(part, 1) for part in tup]
    return np.concatenate(parts, 0 if np.ndim(parts[0]) == 1 else 1)


def vstack(tup: Any) -> Any:
    return np.concatenate([part if np.ndim(part) > 1 else np.reshape(part, (1, -1)) for part in tup])


def column_stack(tup: Any) -> Any:
    return np.concatenate([part if part.ndim > 1 else part[:, None] for part in tup], 1)


def append(arr: Any, values: Any, axis: Any = None) -> Any:
    return (
        np.concatenate((flatten(arr), flatten(values)))
        if axis is None
        else np.concatenate((arr, values), axis)
    )


def _along(a: Any, axis: int, key: Any) -> Any:
    return a[(slice(None),) * (axis % a.ndim) + (key,)]


def split(ary: Any, indices_or_sections: Any, axis: int = 0) -> Any:
    if isinstance(indices_or_sections, int):
        size = ary.shape[axis] // indices_or_sections
        indices_or_sections = [size * n for n in tuple(range(1, indices_or_sections))]
    bounds = (0, *indices_or_sections, None)
    return [_along(ary, axis, slice(start, stop)) for start, stop in zip(bounds, bounds[1:], strict=False)]


def take(a: Any, indices: Any, axis: Any = None) -> Any:
    return np.copy(flatten(a)[indices] if axis is None else _along(a, axis, indices))


def take_along_axis(arr: Any, indices: Any, axis: int = -1) -> Any:
    last = arr.ndim - 1
    places = [np.arange(size)[(slice(None),) + (None,) * (last - n)] for n, size in enumerate(arr.shape)]
    places[axis] = indices
    return arr[tuple(places)]


def flatnonzero(a: Any) -> Any:
    return np.nonzero(flatten(a))[0]


# Element by element


def clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    low, high = (min, max) if a_min is None and a_max is None else (a_min, a_max)
    if low is None or high is None:
        return np.minimum(a, high) if low is None else np.maximum(a, low)
    return np.minimum(np.maximum(a, low), high)


def round(a: Any, decimals: int = 0) -> Any:
    if np.result_type(a).kind != "f" or decimals < 0:
        raise NotImplementedError("only floats are rounded, and to whole or decimal places")
    return np.rint(a * 10.0**decimals) / 10.0**decimals


def angle(z: Any) -> Any:
    return np.arctan2(np.imag(z), np.real(z))


def isclose(a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8) -> Any:
    return (np.abs(a - b) <= atol + rtol * np.abs(b)) & np.isfinite(b) | (a == b)


def allclose(a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8) -> Any:
    return bool(np.all(np.isclose(a, b, rtol, atol)))


def diff(a: Any, n: int = 1, axis: int = -1) -> Any:
    later, earlier = _along(a, axis, slice(1, None)), _along(a, axis, slice(-1))
    if n > 1:
        return np.diff(np.diff(a, 1, axis), n - 1, axis)
    return later != earlier if a.dtype == bool else later - earlier


# Statistics


def mean(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Any:
    values = np.asarray(a)
    if dtype is None and values.dtype.kind in "biu":
        dtype = float
    total = np.sum(values, axis, dtype=dtype, keepdims=keepdims)
    return (total / _count(values, axis)).astype(total.dtype)


def _count(a: Any, axis: Any) -> Any:
    if axis is None:
        return a.size
    count = 1
    for each in (axis,) if isinstance(axis, int) else axis:
        count *= a.shape[each]
    return count


def _squared(a: Any) -> Any:
    return (a * np.conj(a)).real if a.dtype.kind == "c" else (a * 1.0) ** 2


def var(a: Any, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    values = np.asarray(a)
    deviations = _squared(values - np.mean(values, axis, keepdims=True))
    return np.sum(deviations, axis, keepdims=keepdims) / max(_count(values, axis) - ddof, 0)


def std(a: Any, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    return np.sqrt(np.var(a, axis, ddof=ddof, keepdims=keepdims))


def ptp(a: Any, axis: Any = None) -> Any:
    return np.max(a, axis) - np.min(a, axis)


def count_nonzero(a: Any, axis: Any = None) -> Any:
    return np.sum(a != 0, axis)


def nansum(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return np.sum(np.where(a != a, 0, a), axis, keepdims=keepdims)


def nanmean(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return np.nansum(a, axis, keepdims=keepdims) / np.sum(a == a, axis, keepdims=keepdims).astype(a.dtype)


def cov(m: Any, *, rowvar: bool = True) -> Any:
    rows = (m if rowvar else m.T).astype(np.result_type(m, np.float64))
    rows -= np.mean(rows, 1, keepdims=True)
    return np.squeeze(rows @ np.conj(rows.T) / (rows.shape[1] - 1))


def bincount(x: Any, weights: Any = None, minlength: Any = 0) -> Any:
    totals = np.zeros(minlength, np.int64 if weights is None else np.float64)
    if np.max(x) >= minlength:
        raise NotImplementedError("np.bincount needs a minlength that covers every value")
    for i in range(len(x)):
        totals[x[i]] += 1 if weights is None else weights[i]
    return totals


def histogram(a: Any, bins: int = 10, range: Any = None, *, weights: Any = None) -> Any:
    values, shares = flatten(a), None if weights is None else flatten(weights)
    low, high = (values.min(), values.max()) if range is None else range
    if low == high or values.dtype == np.float32:
        raise NotImplementedError("np.histogram needs a range with some width, and not float32")
    edges = np.linspace(low, high, bins + 1)
    totals = np.zeros(bins, np.int64 if shares is None else shares.dtype)
    for i, value in enumerate(values):
        if low <= value <= high:
            guess = min(int((value - edges[0]) / (edges[-1] - edges[0]) * bins), bins - 1)
            place = guess - (value < edges[guess]) + ((value >= edges[guess + 1]) & (guess < bins - 1))
            totals[place] += 1 if shares is None else shares[i]
    return totals, edges


# Scans and searches


def _scan(ufunc: Any, a: Any, axis: Any, dtype: Any = None) -> Any:
    if axis is None:
        return _scan(ufunc, flatten(a), 0, dtype)
    result = a.astype(ufunc.reduce(a.dtype.type(1), dtype=dtype).dtype)
    lines = np.moveaxis(result, axis, 0)
    for i in range(1, len(lines)):
        lines[i] = ufunc(lines[i - 1], lines[i])
    return result


def cumsum(a: Any, axis: Any = None, dtype: Any = None) -> Any:
    return _scan(np.add, np.asarray(a), axis, dtype)


def cumprod(a: Any, axis: Any = None, dtype: Any = None) -> Any:
    return _scan(np.multiply, np.asarray(a), axis, dtype)


def _first(a: Any, extreme: Any, axis: Any) -> Any:
    if axis is None:
        return _first(flatten(a), extreme, 0)
    lines = np.moveaxis(a, axis, -1)
    found = (lines == extreme(lines, -1, keepdims=True)) | (lines != lines)
    return np.min(np.where(found, np.arange(lines.shape[-1]), lines.shape[-1]), -1)


def argmax(a: Any, axis: Any = None) -> Any:
    return _first(np.asarray(a), np.max, axis)


def argmin(a: Any, axis: Any = None) -> Any:
    return _first(np.asarray(a), np.min, axis)


def _before(a: Any, b: Any) -> Any:
    """NumPy's order, in which NaN comes last."""
    return (a < b) | ((b != b) & (a == a))


def _order(a: Any, axis: int) -> Any:
    """The stable order of each line, by merging runs of doubling width."""
    lines = np.moveaxis(a, axis, -1)
    n = lines.shape[-1]
    keys = lines[None] if a.ndim == 1 else np.copy(lines).reshape(-1, n)
    order, merged = np.full(keys.shape, np.arange(n)), np.empty(n, np.int64)
    for line in range(len(keys)):
        width = np.int64(1)
        while width < n:
            left = right = middle = end = np.int64(0)
            for k in range(n):
                if k == end:
                    left, middle, end = end, np.minimum(end + width, n), np.minimum(end + 2 * width, n)
                    right = middle
                first, second = order[line, np.minimum(left, n - 1)], order[line, np.minimum(right, n - 1)]
                later = (left == middle) | ((right < end) & _before(keys[line, second], keys[line, first]))
                merged[k] = np.where(later, second, first)
                left, right = left + ~later, right + later
            order[line] = merged
            width = 2 * width
    return np.moveaxis(order[0] if a.ndim == 1 else order.reshape(lines.shape), -1, axis)


def sort(a: Any, axis: int = -1, kind: Any = None) -> Any:
    return np.take_along_axis(a, _order(a, axis), axis)


def argsort(a: Any, axis: int = -1, kind: Any = None) -> Any:
    order = _order(a, axis)
    if kind not in ("stable", "mergesort"):
        ranked = np.moveaxis(np.take_along_axis(a, order, axis), axis, 0)
        if not np.all(_before(ranked[:-1], ranked[1:])):
            raise NotImplementedError('NumPy orders equal keys in its own way; pass kind="stable"')
    return order


def median(a: Any, axis: Any = None) -> Any:
    ranked = np.sort(flatten(a)) if axis is None else np.moveaxis(np.sort(a, axis), axis, 0)
    middle = np.mean(ranked[(len(ranked) - 1) // 2 : len(ranked) // 2 + 1], 0)
    return np.where(ranked[-1] != ranked[-1], np.nan, middle)


def searchsorted(a: Any, v: Any, side: str = "left") -> Any:
    keys = flatten(v)
    places = np.empty(len(keys), np.int64)
    for i, key in enumerate(keys):
        low, high = np.int64(0), np.int64(len(a))
        while low < high:
            middle = (low + high) // 2
            above = _before(a[middle], key) if side == "left" else ~_before(key, a[middle])
            low, high = np.where(above, middle + 1, low), np.where(above, high, middle)
        places[i] = low
    return places.reshape(np.shape(v)) if np.ndim(v) else places[0]


# Products


def dot(a: Any, b: Any) -> Any:
    if np.ndim(a) == 0 or np.ndim(b) == 0:
        return np.asarray(a) * np.asarray(b)
    return np.tensordot(np.asarray(a), np.asarray(b), (-1, -2 if np.ndim(b) > 1 else 0))


def inner(a: Any, b: Any) -> Any:
    return np.tensordot(a, b, (-1, -1))


def vdot(a: Any, b: Any) -> Any:
    return np.conj(flatten(a)) @ flatten(b)


def outer(a: Any, b: Any) -> Any:
    return flatten(a)[:, None] * flatten(b)


def cross(a: Any, b: Any) -> Any:
    if a.shape[-1] != 3 or b.shape[-1] != 3:
        raise NotImplementedError("np.cross needs three components")
    return np.roll(a, -1, -1) * np.roll(b, 1, -1) - np.roll(a, 1, -1) * np.roll(b, -1, -1)


def convolve(a: Any, v: Any, mode: str = "full") -> Any:
    long, short = (np.asarray(a), np.asarray(v)) if len(a) >= len(v) else (np.asarray(v), np.asarray(a))
    n = len(short)
    margins = (n - 1, n - 1) if mode == "full" else (n // 2, (n - 1) // 2) if mode == "same" else (0, 0)
    return np.einsum(
        "ik,k->i", np.lib.stride_tricks.sliding_window_view(np.pad(long, margins), n), short[::-1]
    )


def norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    if ord is None or ord == "fro" or (ord == 2 and (x.ndim == 1 or isinstance(axis, int))):
        return np.sqrt(np.sum(_squared(x), axis, keepdims=keepdims))
    if ord not in (1, np.inf) or not (x.ndim == 1 or isinstance(axis, int)):
        raise NotImplementedError("this norm has no translation")
    return (np.sum if ord == 1 else np.max)(np.abs(x * 1.0), axis, keepdims=keepdims)


# The methods of universal functions, which come as the first argument


def _accumulate(ufunc: Any, array: Any, axis: int = 0) -> Any:
    return _scan(ufunc, array, axis)


def _outer(ufunc: Any, A: Any, B: Any) -> Any:
    return ufunc(A[(...,) + (None,) * B.ndim], B)


def _at(ufunc: Any, a: Any, indices: Any, b: Any) -> None:
    keys = indices if isinstance(indices, tuple) else (indices,)
    if keys[0].ndim != 1 or keys[0].dtype == bool or any([key.shape != keys[0].shape for key in keys]):
        raise NotImplementedError("this needs vectors of indices")
    places = tuple([np.copy(key) for key in keys])
    values = np.full(places[0].shape + a.shape[len(keys) :], b)
    for i in range(len(values)):
        place = tuple([key[i] for key in places])
        a[place] = ufunc(a[place], values[i])
