"""Sorting, searching and counting."""

import operator
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from npbench.derive.onnx import graph
from npbench.derive.onnx.graph import INDEX, Value
from npbench.derive.onnx.library.arithmetic import clip, floor, isnan, maximum, minimum, where
from npbench.derive.onnx.library.creation import linspace
from npbench.derive.onnx.library.indexing import along, scatter, take
from npbench.derive.onnx.library.reductions import any_of, comparable, largest, mean, smallest
from npbench.derive.onnx.tensor import (
    Tensor,
    cast,
    common_type,
    concatenate,
    full,
    guard,
    iterate,
    lowers,
    moveaxis,
    ravel,
    tensor,
    vector,
)


def _sorted(a: Any, axis: int | None) -> tuple[Tensor, Tensor]:
    """The values in order, and where they came from; equal ones keep their order."""
    x = ravel(a) if axis is None else tensor(a)
    axis, wide = normalize_axis_index(axis or 0, x.ndim), comparable(x)
    count = x.dims[axis]
    if x.dtype.kind == "f":
        count = guard(count, any_of(isnan(x)), "ONNX Runtime does not sort NaN as NumPy does")
    values, order = Value(wide.dtype, x.shape), Value(INDEX, x.shape)
    graph.builder().add("TopK", [wide.value, vector([count])], [values, order], axis=axis, largest=0)
    return cast(Tensor(values), x.dtype), Tensor(order)


@lowers(np.sort)
def sort(a: Any, axis: int | None = -1, kind: str | None = None, *, stable: bool | None = None) -> Tensor:
    return _sorted(a, axis)[0]


@lowers(np.argsort)
def argsort(a: Any, axis: int | None = -1, kind: str | None = None, *, stable: bool | None = None) -> Tensor:
    values, order = _sorted(a, axis)
    if stable or kind in ("stable", "mergesort"):
        return order
    ties = any_of(along(values, axis or 0, slice(1, None)).equals(along(values, axis or 0, slice(-1))))
    return guard(order, ties, 'np.argsort leaves the order of equal keys open; pass kind="stable"')


@lowers(np.median)
def median(a: Any, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
    x = sort(a, axis)
    n = x.dims[axis or 0]
    middle = mean(along(x, axis or 0, slice((n - 1) // 2, n // 2 + 1)), axis or 0, keepdims=keepdims)
    return middle[(None,) * (tensor(a).ndim - 1)] if keepdims and axis is None else middle


@lowers(np.quantile, memory="unordered")
def quantile(a: Any, q: Any, axis: int | None = None) -> Tensor:
    x = moveaxis(sort(a, axis), axis or 0, 0)
    place = cast(q, np.float64) * (x.dims[0] - 1)
    below = cast(floor(place), INDEX)
    low, high = take(x, below, 0), take(x, minimum(below + 1, x.dims[0] - 1), 0)
    weight = (place - below)[(..., *[None] * (x.ndim - 1))]
    blend = where(weight < 0.5, low + (high - low) * weight, high - (high - low) * (1 - weight))
    return cast(blend, np.quantile(np.ones(1, x.dtype), q if isinstance(q, int | float) else [0.5]).dtype)


@lowers(np.percentile, memory="unordered")
def percentile(a: Any, q: Any, axis: int | None = None) -> Tensor:
    return quantile(a, q / 100 if isinstance(q, int | float) else tensor(q) / 100, axis)


@lowers(np.unique)
def unique(ar: Any, *, return_counts: bool = False) -> Any:
    x = sort(ar, None)
    first = concatenate([full(x[:1].dims, True, bool), ~x[1:].equals(x[:-1])])
    if not return_counts:
        return x[first]
    return x[first], searchsorted(x, x[first], "right") - searchsorted(x, x[first])


@lowers(np.searchsorted)
def searchsorted(a: Any, v: Any, side: str = "left") -> Tensor:
    """One bisection for all of `v` at once."""
    edges = tensor(a)
    x, n = cast(v, np.result_type(edges.dtype, tensor(v).dtype)), edges.dims[0]

    def bisect(_: Tensor, low: Tensor, high: Tensor) -> list[Tensor]:
        middle = (low + high) // 2
        edge = edges[minimum(middle, n - 1)]
        beyond = (edge < x if side == "left" else edge <= x) | isnan(x)
        return [where(beyond, minimum(middle + 1, high), low), where(beyond, high, middle)]

    rounds = 40 if isinstance(n, Tensor) else n.bit_length()
    return iterate(rounds, bisect, full(x.dims, 0, INDEX), full(x.dims, n, INDEX))[0]


@lowers(np.isin)
def isin(element: Any, test_elements: Any) -> Tensor:
    known = sort(test_elements, None)
    return searchsorted(known, element) < searchsorted(known, element, "right")


@lowers(np.digitize)
def digitize(x: Any, bins: Any, right: bool = False) -> Tensor:
    edges = tensor(bins)
    edges = guard(edges, edges[0] > edges[-1], "np.digitize with falling bins is not translated")
    return searchsorted(edges, x, "left" if right else "right")


@lowers(np.interp)
def interp(x: Any, xp: Any, fp: Any) -> Tensor:
    at, knots = cast(x, np.float64), cast(xp, np.float64)
    values = cast(fp, np.promote_types(tensor(fp).dtype, np.float64))
    k = clip(searchsorted(knots, at, "right") - 1, 0, knots.size - 2)
    between = (values[k + 1] - values[k]) / (knots[k + 1] - knots[k]) * (at - knots[k]) + values[k]
    return where(at < knots[0], values[0], where(at >= knots[-1], values[-1], between))


@lowers(np.bincount)
def bincount(x: Tensor, weights: Any = None, minlength: Any = 0) -> Tensor:
    places = cast(x, INDEX)
    length = largest(concatenate([places + 1, [minlength]]))
    zeros = full([length], 0, INDEX if weights is None else np.float64)
    return scatter(zeros, places, 1 if weights is None else weights, "add")


@lowers(np.histogram)
def histogram(a: Any, bins: Any = 10, range: Any = None, *, weights: Any = None) -> tuple[Tensor, Tensor]:
    x = ravel(a)
    if tensor(bins).ndim:
        edges = tensor(bins)
        count = edges.size - 1
        places = minimum(searchsorted(edges, x, "right") - 1, count - 1)
    else:
        count = operator.index(bins)
        edges, places = _equal_bins(x, count, range)
    if range is not None or tensor(bins).ndim:  # What lies outside goes to a spare bin.
        places = where((x >= edges[0]) & (x <= edges[-1]), places, count)
    amounts = tensor(np.int64(1)) if weights is None else ravel(weights)
    totals = full([count + 1], 0, np.result_type(amounts.dtype, INDEX))
    return cast(scatter(totals, places, amounts, "add")[:-1], amounts.dtype), edges


def _equal_bins(x: Tensor, count: int, limits: Any) -> tuple[Tensor, Tensor]:
    low, high = (smallest(x), largest(x)) if limits is None else map(tensor, limits)
    dtype, margin = common_type(low, high, x, tensor(1.0)), low.equals(high)
    margin = cast(margin, common_type(low, high, tensor(1.0))) / 2
    edges = linspace(low - margin, high + margin, count + 1, dtype=dtype)
    x = cast(x, dtype)
    scaled = (x - edges[0]) / (edges[-1] - edges[0]) * count
    places = cast(minimum(maximum(where(isnan(scaled), 0, scaled), 0), count - 1), INDEX)
    # Rounding can put a value on the wrong side of an edge, and the edges decide.
    places = places - cast((x < edges[places]) & (places > 0), INDEX)
    return edges, places + ((x >= edges[places + 1]) & (places < count - 1))
