"""Choosing, sorting and counting."""

import math
from typing import Any

import torch

from npbench.derive.torch.creation import count, linspace
from npbench.derive.torch.dtypes import bits, cast, inexact, ordered, promote, unordered
from npbench.derive.torch.registry import integers, provide, provides
from npbench.derive.torch.ufuncs import UFUNCS
from npbench.derive.torch.values import Array, adapted, common, tensor_of, value_of, wrap
from npbench.errors import Unsupported


@provides("nonzero")
def nonzero(a: Any) -> tuple[Array, ...]:
    return tuple(map(Array, tensor_of(a, torch.bool).nonzero(as_tuple=True)))


@provides("where")
def where(condition: Any, *choices: Any) -> Any:
    if not choices:
        return nonzero(condition)
    x, y = adapted(*choices)
    return Array(torch.where(tensor_of(condition, torch.bool), bits(x), bits(y)).view(x.dtype))


@provides("select")
def select(condlist: Any, choicelist: Any, default: Any = 0) -> Array:
    result, *choices = adapted(default, *choicelist)
    for condition, choice in reversed(list(zip(condlist, choices, strict=True))):
        result = torch.where(tensor_of(condition), choice, result)
    return Array(result)


@provides("clip")
def clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    a, low, high = value_of(a), min if a_min is None else a_min, max if a_max is None else a_max
    bounds = {type(low), type(high)}
    if (a.dtype.kind == "f" and bounds <= {int, float}) or (a.dtype == "int64" and bounds == {int}):
        return wrap(a.tensor.clamp(low, high))
    raised = +a if low is None else UFUNCS["maximum"](a, low)
    return raised if high is None else UFUNCS["minimum"](raised, high)


def _sorted(a: Any, axis: int | None) -> tuple[torch.Tensor, torch.Tensor]:
    tensor = tensor_of(a)
    values, order = ordered(tensor.reshape(-1) if axis is None else tensor).sort(dim=axis or 0, stable=True)
    return unordered(values, tensor.dtype), order


@provides("sort")
def sort(a: Any, axis: int | None = -1, kind: str | None = None, *, stable: bool | None = None) -> Array:
    return Array(_sorted(a, axis)[0])


@provides("argsort")
def argsort(a: Any, axis: int | None = -1, kind: str | None = None, *, stable: bool | None = None) -> Array:
    return Array(_sorted(a, axis)[1])


@provides("lexsort")
def lexsort(keys: Any) -> Array:
    first, *others = keys
    order = _sorted(first, -1)[1]
    for key in others:
        order = order.gather(-1, ordered(tensor_of(key)).gather(-1, order).argsort(stable=True))
    return Array(order)


@provides("searchsorted")
def searchsorted(a: Any, v: Any, side: str = "left") -> Any:
    sequence, values = (ordered(tensor).contiguous() for tensor in common(a, v))
    return wrap(torch.searchsorted(sequence, values, side=side))


@provides("digitize")
def digitize(x: Any, bins: Any, right: bool = False) -> Any:
    bins, side = value_of(bins), "left" if right else "right"
    rising, falling = searchsorted(bins, x, side), len(bins) - searchsorted(bins[::-1], x, side)
    return wrap(where(bins[0] <= bins[-1], rising, falling).tensor)


@provides("unique")
def unique(
    ar: Any, return_index: bool = False, return_inverse: bool = False, return_counts: bool = False
) -> Any:
    tensor = tensor_of(ar)
    if tensor.is_floating_point() and tensor.isnan().any():
        raise Unsupported("torch.unique keeps every NaN, where NumPy keeps one")
    values, inverse, counts = ordered(tensor).unique(return_inverse=True, return_counts=True)
    results = [unordered(values, tensor.dtype)]
    if return_index:
        places = count(tensor.numel())
        results.append(counts.scatter_reduce(0, inverse.reshape(-1), places, "amin", include_self=False))
    results += [inverse] * bool(return_inverse) + [counts] * bool(return_counts)
    return tuple(map(Array, results)) if len(results) > 1 else Array(results[0])


@provides("isin")
def isin(element: Any, test_elements: Any, *, invert: bool = False) -> Array:
    return Array(torch.isin(*map(ordered, common(element, test_elements)), invert=invert))


def _members(values: Any, others: Any, invert: bool) -> Array:
    distinct = unique(values)
    return distinct[isin(distinct, others, invert=invert)]


@provides("bincount")
def bincount(x: Any, weights: Any = None, minlength: Any = 0) -> Array:
    weights = None if weights is None else tensor_of(weights, torch.float64)
    return Array(torch.bincount(tensor_of(x, torch.int64), weights, int(minlength)))


@provides("histogram")
def histogram(
    a: Any, bins: Any = 10, range: Any = None, density: bool = False, weights: Any = None
) -> tuple[Array, Array]:
    data = value_of(a).ravel()
    edges = value_of(bins) if value_of(bins).ndim else _equal_bins(data, int(bins), range)
    values, limits = common(data, edges)
    # The first and last slots take what lies outside the edges. The last edge belongs to the last bin.
    slots = torch.bucketize(values, limits.contiguous(), right=True) - (values == limits[-1]).long()
    amounts = torch.ones_like(slots) if weights is None else tensor_of(weights).reshape(-1)
    wide = cast(amounts, promote(amounts.dtype, torch.int64))
    totals = Array(cast(wide.new_zeros(len(limits) + 1).index_add_(0, slots, wide)[1:-1], amounts.dtype))
    if density:
        return totals / (edges[1:] - edges[:-1]).astype(float) / totals.sum(), edges
    return totals, edges


def _equal_bins(data: Any, bins: int, span: Any) -> Any:
    low, high = (data.min(), data.max()) if span is None else span
    dtype = Array(inexact(adapted(data[:0], low, high)[0])).dtype
    low, high = map(inexact, adapted(low, high))
    margin = (low == high).to(low.dtype) / 2
    return linspace(wrap(low - margin), wrap(high + margin), bins + 1, dtype=dtype)


@provides("unravel_index")
def unravel_index(indices: Any, shape: Any) -> tuple[Any, ...]:
    flat, lengths = tensor_of(indices, torch.int64), integers(shape)
    return tuple(wrap(flat // math.prod(lengths[axis + 1 :]) % n) for axis, n in enumerate(lengths))


@provides("ravel_multi_index")
def ravel_multi_index(multi_index: Any, dims: Any) -> Any:
    lengths = integers(dims)
    places = (tensor_of(index, torch.int64) for index in multi_index)
    return wrap(sum(place * math.prod(lengths[axis + 1 :]) for axis, place in enumerate(places)))


@provides("isclose")
def isclose(a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> Any:
    return wrap(torch.isclose(*map(inexact, adapted(a, b)), float(rtol), float(atol), equal_nan))


provide(
    {
        # A sorted array is partitioned at every place.
        "partition": lambda a, kth, axis=-1: sort(a, axis),
        "argpartition": lambda a, kth, axis=-1: argsort(a, axis),
        "union1d": lambda ar1, ar2: unique(Array(torch.cat([x.reshape(-1) for x in common(ar1, ar2)]))),
        "intersect1d": lambda ar1, ar2: _members(Array(common(ar1, ar2)[0]), ar2, invert=False),
        "setdiff1d": lambda ar1, ar2: _members(ar1, ar2, invert=True),
        "flatnonzero": lambda a: nonzero(value_of(a).ravel())[0],
        "argwhere": lambda a: Array(tensor_of(a, torch.bool).nonzero()),
        "allclose": lambda *arguments, **options: bool(isclose(*arguments, **options).all()),
        "array_equal": lambda a1, a2: torch.equal(*common(a1, a2)),
    }
)
