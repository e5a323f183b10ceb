"""What rests on sorting: medians, quantiles and sets."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from npbench.derive.recipes.table import Array, Operand, Static, helper, is_sequence, recipe
from npbench.errors import Unsupported


@recipe("ndarray.sort")
def sort_method(a: Array, axis: Static = -1, kind: Static = None, *, stable: Static = None) -> None:
    a[...] = np.sort(a, axis)


@recipe()
def partition(a: Array, kth: Any, axis: Static = -1) -> Array:
    return np.sort(a, axis)


@recipe("argpartition", "ndarray.argpartition")
def argpartition(a: Array, kth: Any, axis: Static = -1) -> Array:
    return np.argsort(a, axis, kind="stable")


@recipe("ndarray.partition")
def partition_method(a: Array, kth: Any, axis: Static = -1) -> None:
    a.sort(axis)


@recipe()
def lexsort(keys: Any, axis: Static = -1) -> Array:
    order = np.argsort(keys[0], axis, kind="stable")
    for key in keys[1:]:
        moves = np.argsort(np.take_along_axis(key, order, axis), axis, kind="stable")
        order = np.take_along_axis(order, moves, axis)
    return order


@recipe()
def sort_complex(a: Array) -> Array:
    kind = a.dtype if a.dtype.kind == "c" else np.complex64 if a.dtype.char in "bhBH" else np.complex128
    return np.take_along_axis(a, np.lexsort((a.imag, a.real)), -1).astype(kind, copy=False)


# Medians and quantiles


def _lined_up(a: Array, axis: Any) -> Array:
    """With the axes that are reduced as one, at the end."""
    if axis is None:
        return a.ravel()
    axes = normalize_axis_tuple(axis, a.ndim)
    kept = [one for one in range(a.ndim) if one not in axes]
    lengths = [*[a.shape[one] for one in kept], math.prod(a.shape[one] for one in axes)]
    return a.transpose([*kept, *axes]).reshape(lengths)


def _with_axes(found: Array, a: Array, axis: Any, keepdims: bool) -> Array:
    if not keepdims:
        return found
    axes = list(range(a.ndim)) if axis is None else normalize_axis_tuple(axis, a.ndim)
    return np.expand_dims(found, [one - a.ndim for one in axes])


@recipe()
def median(a: Array, axis: Static = None, *, overwrite_input: Any = False, keepdims: Static = False) -> Array:
    return _with_axes(_median(_lined_up(a, axis)), a, axis, keepdims)


@helper
def _median(a: Array) -> Array:
    """NumPy's `median` along the last axis."""
    n, kind = a.shape[-1], np.result_type(a, 1.0)
    if n == 0:
        return np.full(a.shape[:-1], np.nan, kind)
    ordered = np.sort(a)
    middle = ordered[..., n // 2].astype(kind, copy=False)
    middle = np.where(n % 2 == 1, middle, (ordered[..., (n - 1) // 2] + middle) / 2)
    return np.where(np.isnan(ordered[..., -1]), np.nan, middle) if a.dtype.kind == "f" else middle


@recipe()
def nanmedian(a: Array, axis: Static = None, *, keepdims: Static = False) -> Array:
    return np.nanquantile(a, 0.5, axis, method="median", keepdims=keepdims)  # type: ignore[call-overload]


@recipe()
def quantile(
    a: Array, q: Operand, axis: Static = None, *, method: Static = "linear", keepdims: Static = False
) -> Array:
    return _with_axes(_quantile(_lined_up(a, axis), q, method, False), a, axis, keepdims)


@recipe()
def nanquantile(
    a: Array, q: Operand, axis: Static = None, *, method: Static = "linear", keepdims: Static = False
) -> Array:
    found = _quantile(_lined_up(a, axis), q, method, a.dtype.kind == "f")
    return _with_axes(found, a, axis, keepdims)


@recipe()
def percentile(
    a: Array, q: Operand, axis: Static = None, *, method: Static = "linear", keepdims: Static = False
) -> Array:
    return np.quantile(a, q / 100, axis, method=method, keepdims=keepdims)


@recipe()
def nanpercentile(
    a: Array, q: Operand, axis: Static = None, *, method: Static = "linear", keepdims: Static = False
) -> Array:
    return np.nanquantile(a, q / 100, axis, method=method, keepdims=keepdims)


@helper
def _quantile(a: Array, q: Operand, method: str, skips_nan: bool) -> Array:
    """NumPy's `quantile` along the last axis."""
    if method not in ("linear", "lower", "higher", "nearest", "midpoint", "median"):
        raise Unsupported(f"the method {method} is not supported; use linear, or index the sorted values")
    ordered = np.moveaxis(np.sort(a), -1, 0)
    spread = (...,) + (None,) * (a.ndim - 1) * bool(np.ndim(q))
    if skips_nan:
        last = np.maximum(np.sum(a == a, -1) - 1, 0)
        place = last * (q[spread] if np.ndim(q) else q)
        rows = np.ix_(*[np.arange(length) for length in a.shape[:-1]])
    else:
        last, rows = a.shape[-1] - 1, ()
        place = last * q
    if method in ("lower", "higher", "nearest"):
        rounded = {"lower": np.floor, "higher": np.ceil, "nearest": np.rint}[method](place)
        found = ordered[(np.asarray(rounded, int), *rows)].copy()
    else:
        kind = np.result_type(a, q, q if method == "linear" else 0.0)
        values = ordered if a.dtype.kind == "f" else ordered.astype(kind, copy=False)
        below = np.asarray(place, int)
        low, high = values[(below, *rows)], values[(np.minimum(below + 1, last), *rows)]
        if method == "median":
            found = np.where(place == below, low, (low + high) / 2)
        else:
            part = np.asarray(place - below if method == "linear" else 0.5 * (place > below), kind)
            part = part if skips_nan else part[spread]
            found = np.where(part < 0.5, low + (high - low) * part, high - (high - low) * (1 - part))
    if a.dtype.kind == "f" and not skips_nan:
        return np.where(np.isnan(ordered[-1]), np.nan, found)
    return found


# Sets


class UniqueAllResult(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCountsResult(NamedTuple):
    values: Array
    counts: Array


class UniqueInverseResult(NamedTuple):
    values: Array
    inverse_indices: Array


@recipe()
def unique(
    ar: Array,
    return_index: Static = False,
    return_inverse: Static = False,
    return_counts: Static = False,
    axis: Static = None,
    *,
    equal_nan: Static = True,
    sorted: Static = True,
) -> Any:
    items = ar.ravel() if axis is None else np.moveaxis(ar, axis, 0)
    if items.ndim > 1:
        order = np.lexsort(items.reshape(len(items), math.prod(items.shape[1:])).T[::-1])
    elif return_index or return_inverse:
        order = np.argsort(items, kind="stable")
    ordered = items[order] if items.ndim > 1 or return_index or return_inverse else np.sort(items)
    first = _starts(ordered, equal_nan)
    found = [np.moveaxis(ordered[first], 0, axis or 0)]
    if return_index:
        found.append(order[first])
    group = np.cumsum(first) - 1
    if return_inverse:
        inverse = np.empty(len(items), int)
        inverse[order] = group
        found.append(inverse.reshape(ar.shape) if axis is None else inverse)
    if return_counts:
        counts = np.zeros(len(items), int)
        np.add.at(counts, group, 1)
        found.append(counts[group][first])
    return tuple(found) if len(found) > 1 else found[0]


@helper
def _starts(ordered: Array, equal_nan: bool) -> Array:
    """Where each run of equal items starts."""
    places = np.arange(len(ordered))
    before = ordered[places - 1]
    differs = ordered != before
    if ordered.ndim > 1:
        differs = differs.any(tuple(range(1, ordered.ndim)))
    elif equal_nan and ordered.dtype.kind == "f":
        differs = differs & (before == before)
    return differs | (places == 0)


@recipe()
def unique_values(x: Array) -> Array:
    return np.unique(x, equal_nan=False)


@recipe()
def unique_counts(x: Array) -> Any:
    return UniqueCountsResult(*np.unique(x, return_counts=True, equal_nan=False))


@recipe()
def unique_inverse(x: Array) -> Any:
    return UniqueInverseResult(*np.unique(x, return_inverse=True, equal_nan=False))


@recipe()
def unique_all(x: Array) -> Any:
    return UniqueAllResult(*np.unique(x, True, True, True, equal_nan=False))


@recipe("isin")
def isin(
    element: Array,
    test_elements: Any,
    assume_unique: Any = False,
    invert: Static = False,
    *,
    kind: Any = None,
) -> Array:
    tests = np.ravel(test_elements)
    if is_sequence(test_elements) or not np.ndim(test_elements):
        found = (element[..., None] == tests).any(-1)
    else:
        tests = np.sort(tests)
        found = np.searchsorted(tests, element) < np.searchsorted(tests, element, "right")
        found = found & (element == element) if element.dtype.kind == "f" else found
    return ~found if invert else found


@recipe()
def union1d(ar1: Array, ar2: Array) -> Array:
    return np.unique(np.append(ar1, ar2))


@recipe()
def intersect1d(ar1: Array, ar2: Array, assume_unique: Any = False) -> Array:
    ordered = np.sort(ar1, None).astype(np.result_type(ar1, ar2), copy=False)
    return ordered[_starts(ordered, True) & np.isin(ordered, ar2)]


@recipe()
def setdiff1d(ar1: Array, ar2: Array, assume_unique: Static = False) -> Array:
    if assume_unique:
        return ar1[np.isin(ar1, ar2, invert=True)]
    ordered = np.sort(ar1, None)
    return ordered[_starts(ordered, True) & np.isin(ordered, ar2, invert=True)]


@recipe()
def setxor1d(ar1: Array, ar2: Array, assume_unique: Any = False) -> Array:
    both = np.sort(np.append(np.unique(ar1), np.unique(ar2)))
    first = _starts(both, False)
    return both[first & np.roll(first, -1)]
