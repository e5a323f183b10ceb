"""Scans, searches and sorting: what has to go through the elements in order."""

from typing import Any

import numpy as np

from npbench.derive.dace.recipes.arrays import flatten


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


def argmax(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    places = _first(np.asarray(a), np.max, axis)
    return np.expand_dims(places, axis) if keepdims else places


def argmin(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    places = _first(np.asarray(a), np.min, axis)
    return np.expand_dims(places, axis) if keepdims else places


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
        low, high = 0, len(a)
        while low < high:
            middle = (low + high) // 2
            above = _before(a[middle], key) if side == "left" else ~_before(key, a[middle])
            low, high = (middle + 1, high) if above else (low, middle)
        places[i] = low
    return places.reshape(np.shape(v)) if np.ndim(v) else places[0]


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
