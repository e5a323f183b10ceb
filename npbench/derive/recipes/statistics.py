"""Means, spreads, running totals and histograms."""

import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from npbench.derive.recipes.arranging import along
from npbench.derive.recipes.table import Array, DType, Static, is_zero, recipe
from npbench.errors import Unsupported


def reduced_count(a: Array, axis: Any) -> Any:
    """How many elements go into each result of a reduction."""
    return a.size if axis is None else math.prod(a.shape[one] for one in normalize_axis_tuple(axis, a.ndim))


@recipe()
def mean(a: Array, axis: Static = None, dtype: DType = None, *, keepdims: Static = False) -> Array:
    if dtype is None and a.dtype.kind in "biu":
        dtype = np.float64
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
def cov(m: Array, y: Array = None, rowvar: Static = True, bias: Static = False, ddof: Any = None) -> Array:
    rows = m[None] if m.ndim == 1 else m if rowvar else m.T
    if y is not None:
        rows = np.concatenate([rows, y[None] if y.ndim == 1 else y if rowvar else y.T])
    rows = rows.astype(np.result_type(rows, np.float64), copy=False)
    centred = rows - rows.mean(axis=1, keepdims=True)
    count = rows.shape[1] - (int(not bias) if ddof is None else ddof)
    found = centred @ (centred.T.conj() if rows.dtype.kind == "c" else centred.T) / count
    return found[0, 0] if m.ndim == 1 and y is None else found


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
    counts = np.zeros(max(int(x.max(initial=0)) + (x.size > 0), minlength), int if weights is None else float)
    np.add.at(counts, x, 1 if weights is None else weights)
    return counts


@recipe(helper=True)
def histogram(
    a: Array, bins: Any = 10, range: Any = None, density: Static = None, weights: Array = None
) -> Any:
    if isinstance(bins, str):
        raise Unsupported("a rule for the bins is not supported; give their number or their edges")
    a = a.ravel()
    if np.ndim(bins):
        edges = np.asarray(bins)
        count = len(edges) - 1
        place = np.clip(np.searchsorted(edges, a, "right") - 1, 0, count - 1)
    else:
        count = bins
        low, high = (a.min(), a.max()) if range is None else range
        margin = 0.5 if low == high else 0.0
        kind = np.result_type(low, high, a) if a.dtype.kind == "f" else np.dtype(float)
        edges = np.linspace(low - margin, high + margin, count + 1, dtype=kind)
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
