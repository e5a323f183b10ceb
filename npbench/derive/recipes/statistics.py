"""Means, spreads, running totals and histograms."""

import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from npbench.derive.recipes.arranging import along, on_axis
from npbench.derive.recipes.table import (
    Array,
    DType,
    Static,
    insist,
    is_sequence,
    is_zero,
    recipe,
    static,
    trusts_minlength,
)
from npbench.errors import Unsupported


def reduced_count(a: Array, axis: Any) -> Any:
    """How many elements go into each result of a reduction."""
    return a.size if axis is None else math.prod(a.shape[one] for one in normalize_axis_tuple(axis, a.ndim))


@recipe()
def mean(
    a: Array, axis: Static = None, dtype: DType = None, *, keepdims: Static = False, where: Array = None
) -> Array:
    if dtype is None and a.dtype.kind in "biu":
        dtype = np.float64
    if where is not None:
        total = np.sum(a, axis, dtype, keepdims=keepdims, where=where)
        return (total / np.sum(np.broadcast_to(where, a.shape), axis, keepdims=keepdims)).astype(total.dtype)
    return np.sum(a, axis, dtype, keepdims=keepdims) / reduced_count(a, axis)


@recipe()
def var(
    a: Array, axis: Static = None, dtype: DType = None, *, ddof: Any = 0, keepdims: Static = False
) -> Array:
    centre = np.mean(a, axis, dtype, keepdims=axis is not None)
    deviation = np.abs(a - centre) if a.dtype.kind == "c" else a - centre
    count = reduced_count(a, axis)
    return np.sum(deviation**2, axis, keepdims=keepdims) / (count if is_zero(ddof) else max(count - ddof, 0))


@recipe()
def std(
    a: Array, axis: Static = None, dtype: DType = None, *, ddof: Any = 0, keepdims: Static = False
) -> Array:
    return np.sqrt(np.var(a, axis, dtype, ddof=ddof, keepdims=keepdims))


@recipe()
def cov(
    m: Array,
    y: Array = None,
    rowvar: Static = True,
    bias: Static = False,
    ddof: Any = None,
    dtype: DType = None,
) -> Array:
    rows = m[None] if m.ndim == 1 else m if rowvar else m.T
    if y is not None:
        rows = np.concatenate([rows, y[None] if y.ndim == 1 else y if rowvar else y.T])
    rows = rows.astype(np.result_type(rows, np.float64) if dtype is None else dtype, copy=False)
    centred = rows - rows.mean(axis=1, keepdims=True)
    count = rows.shape[1] - (int(not bias) if ddof is None else ddof)
    found = centred @ (centred.T.conj() if rows.dtype.kind == "c" else centred.T) / count
    return found[0, 0] if m.ndim == 1 and y is None else found


@recipe(helper=True)
def corrcoef(x: Array, y: Array = None, rowvar: Static = True) -> Array:
    found = np.cov(x, y, rowvar)
    if not found.ndim:
        return found / found
    spread = np.sqrt(np.diagonal(found).real)
    found = found / spread[:, None] / spread
    return np.clip(found, -1, 1) if found.dtype.kind == "f" else found


@recipe()
def average(
    a: Array,
    axis: Static = None,
    weights: Array = None,
    returned: Static = False,
    *,
    keepdims: Static = False,
) -> Any:
    if weights is None:
        found = np.mean(a, axis, keepdims=keepdims)
        return (found, np.full_like(found, reduced_count(a, axis))) if returned else found
    if weights.ndim != a.ndim:
        if weights.ndim != 1:
            raise Unsupported(
                "weights for several axes are not supported; broadcast them to the array's shape"
            )
        weights = on_axis(weights, normalize_axis_tuple(axis, a.ndim)[0], a.ndim)
    kind = np.result_type(a, weights, np.float64 if a.dtype.kind in "biu" else a)
    total = np.sum(weights[(None,) * (a.ndim - weights.ndim)], axis, kind, keepdims=keepdims)
    found = np.sum(np.multiply(a, weights, dtype=kind), axis, keepdims=keepdims) / total
    return (found, np.broadcast_to(total, found.shape).copy()) if returned else found


@recipe()
def ptp(a: Array, axis: Static = None, *, keepdims: Static = False) -> Array:
    return np.max(a, axis, keepdims=keepdims) - np.min(a, axis, keepdims=keepdims)


@recipe()
def count_nonzero(a: Array, axis: Static = None, *, keepdims: Static = False) -> Any:
    return np.sum(a if a.dtype == bool else a != 0, axis, keepdims=keepdims)


@recipe()
def cumsum(a: Array, axis: Static = None, dtype: DType = None) -> Array:
    return np.add.accumulate(a.ravel() if axis is None else a, axis or 0, dtype)


@recipe()
def cumprod(a: Array, axis: Static = None, dtype: DType = None) -> Array:
    return np.multiply.accumulate(a.ravel() if axis is None else a, axis or 0, dtype)


@recipe()
def cumulative_sum(
    x: Array, *, axis: Static = None, dtype: DType = None, include_initial: Static = False
) -> Array:
    totals = np.cumsum(x, axis, dtype)
    return _after(0, totals, axis or 0) if include_initial else totals


@recipe()
def cumulative_prod(
    x: Array, *, axis: Static = None, dtype: DType = None, include_initial: Static = False
) -> Array:
    totals = np.cumprod(x, axis, dtype)
    return _after(1, totals, axis or 0) if include_initial else totals


def _after(first: int, a: Array, axis: int) -> Array:
    return np.pad(a, [(int(one == axis % a.ndim), 0) for one in range(a.ndim)], constant_values=first)


@recipe()
def ediff1d(ary: Array, to_end: Array = None, to_begin: Array = None) -> Array:
    parts = [part for part in (to_begin, np.diff(ary.ravel()), to_end) if part is not None]
    return np.concatenate(parts, None, dtype=ary.dtype) if len(parts) > 1 else parts[0]


@recipe()
def diff(a: Array, n: Static = 1, axis: Static = -1, prepend: Array = None, append: Array = None) -> Array:
    axis = normalize_axis_index(axis, a.ndim)
    if prepend is not None or append is not None:
        edge = a.shape[:axis] + (1,) + a.shape[axis + 1 :]
        parts = [part for part in (prepend, a, append) if part is not None]
        a = np.concatenate([part if part.ndim else np.broadcast_to(part, edge) for part in parts], axis)
    for _ in range(n):
        later, earlier = a[along(axis, slice(1, None))], a[along(axis, slice(None, -1))]
        a = later != earlier if a.dtype == bool else later - earlier
    return a


@recipe()
def bincount(x: Array, weights: Array = None, minlength: Any = 0) -> Array:
    if trusts_minlength() and not is_zero(minlength):
        insist(np.all(x < minlength), "this array has at most `minlength` elements")
        length = minlength
    else:
        length = max(int(x.max(initial=0)) + (x.size > 0), minlength)
    counts = np.zeros(length, int if weights is None else float)
    np.add.at(counts, x, 1 if weights is None else weights)
    return counts


@recipe(helper=True)
def histogram(
    a: Array, bins: Any = 10, range: Any = None, density: Static = None, weights: Array = None
) -> Any:
    a = a.ravel()
    edges = np.histogram_bin_edges(a, bins, range)
    count = len(edges) - 1 if np.ndim(bins) else bins
    if np.ndim(bins):
        place = np.clip(np.searchsorted(edges, a, "right") - 1, 0, count - 1)
    else:
        scaled = (a - edges[0]) / (edges[-1] - edges[0]) * count
        guess = np.clip(scaled, 0, count - 1).astype(int)
        # Rounding may put a value that lies on an edge into the bin beside its own.
        place = np.clip(guess - (a < edges[guess]) + (a >= edges[guess + 1]), 0, count - 1)
    amounts = 1 if weights is None else weights.ravel()
    if np.ndim(bins) or range is not None:
        amounts = np.where((edges[0] <= a) & (a <= edges[-1]), amounts, 0)
    totals = np.zeros(count, int if weights is None else np.result_type(weights, 0))
    np.add.at(totals, place, amounts)
    return totals / np.diff(edges).astype(float) / totals.sum() if density else totals, edges


@recipe()
def histogram_bin_edges(a: Array, bins: Any = 10, range: Any = None, weights: Array = None) -> Array:
    if isinstance(bins, str):
        raise Unsupported("a rule for the bins is not supported; give their number or their edges")
    if np.ndim(bins):
        return np.asarray(bins)
    low, high = (a.min(), a.max()) if range is None else range
    margin = 0.5 if low == high else 0.0
    kind = np.result_type(low, high, a) if a.dtype.kind == "f" else np.dtype(float)
    return np.linspace(low - margin, high + margin, bins + 1, dtype=kind)


@recipe()
def histogram2d(
    x: Array, y: Array, bins: Any = 10, range: Any = None, density: Static = None, weights: Array = None
) -> tuple[Array, ...]:
    is_pair = len(bins) == 2 if is_sequence(bins) else np.ndim(bins) and static(len(bins) == 2)
    totals, edges = np.histogramdd([x, y], bins if is_pair else [bins, bins], range, density, weights)
    return totals, edges[0], edges[1]


@recipe(helper=True)
def histogramdd(
    sample: Any, bins: Any = 10, range: Any = None, density: Static = None, weights: Array = None
) -> Any:
    if is_sequence(sample):
        kind = np.result_type(*[np.asarray(one) for one in sample])
        columns = [np.asarray(one, kind) for one in sample]
    else:
        columns = [sample] if np.ndim(sample) == 1 else list(tuple(np.transpose(sample)))
    each = bins if is_sequence(bins) or np.ndim(bins) else [bins] * len(columns)
    amounts, edges, places = 1.0 if weights is None else weights, [], []
    for axis, column in enumerate(columns):
        own = np.histogram_bin_edges(column, each[axis], None if range is None else range[axis])
        amounts = np.where((own[0] <= column) & (column <= own[-1]), amounts, 0)
        edges.append(own)
        places.append(np.clip(np.searchsorted(own, column, "right") - 1, 0, len(own) - 2))
    totals = np.zeros([len(own) - 1 for own in edges])
    np.add.at(totals, tuple(places), amounts)
    if density:
        totals = totals / totals.sum()
        for axis, own in enumerate(edges):
            totals = totals / on_axis(np.diff(own), axis, len(edges))
    return totals, edges
