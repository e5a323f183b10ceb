"""Sums, extremes, means and running totals."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from npbench.derive.onnx.graph import BOOL, INDEX, constant, emit
from npbench.derive.onnx.library.arithmetic import isclose, isnan, maximum, minimum, where
from npbench.derive.onnx.library.indexing import along, put
from npbench.derive.onnx.library.transcendental import sqrt
from npbench.derive.onnx.tensor import (
    LOWERINGS,
    Tensor,
    cast,
    full,
    iterate,
    lowers,
    moveaxis,
    ravel,
    reshape,
    tensor,
    unsqueeze,
    vector,
    widened,
)
from npbench.errors import Unsupported

# Along the last axis NumPy adds in pairs and ReduceSum in order, so a longer float32 sum is taken in float64.
_LONGEST_SINGLE_SUM = 2**16


def _axes(x: Tensor, axis: Any) -> tuple[int, ...]:
    return tuple(range(x.ndim)) if axis is None else normalize_axis_tuple(axis, x.ndim)


def _count(x: Tensor, axis: Any) -> Any:
    return math.prod(x.dims[k] for k in _axes(x, axis))


def _reduce(op: str, x: Tensor, axis: Any, keepdims: bool) -> Tensor:
    axes = _axes(x, axis)
    shape = tuple(1 if k in axes else n for k, n in enumerate(x.shape) if keepdims or k not in axes)
    return x.move(op, shape, vector(axes), keepdims=int(keepdims)) if axes else x


def _as_rows(x: Tensor, axis: Any) -> Tensor:
    """`x` with the reduced axes joined into the first."""
    axes = _axes(x, axis)
    moved = moveaxis(x, axes, range(len(axes)))
    return reshape(moved, (_count(x, axis), *moved.dims[len(axes) :]))


def _total_type(x: Tensor, dtype: Any) -> np.dtype:
    return np.sum(np.empty(0, x.dtype), dtype=dtype).dtype


def _or_zero(x: Tensor, mask: Any) -> Tensor:
    return where(mask, x, cast(0, x.dtype))


@lowers(np.sum)
def total(
    a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False, where: Any = True
) -> Tensor:
    x = tensor(a) if where is True else _or_zero(tensor(a), where)
    dtype, count = _total_type(x, dtype), _count(x, axis)
    wide = cast(cast(x, dtype), INDEX) if dtype.kind in "iu" else widened(cast(x, dtype))
    if dtype.kind in "iu" and (isinstance(count, Tensor) or count << 8 * x.dtype.itemsize > 2**53):
        # ReduceSum rounds large integers and does not wrap round. A product with ones is exact.
        rows = _as_rows(wide, axis)
        flat = full([count], 1, INDEX) @ reshape(rows, (count, math.prod(rows.dims[1:])))
        return cast(unsqueeze(reshape(flat, rows.dims[1:]), _axes(x, axis) if keepdims else ()), dtype)
    pairwise = dtype.kind in "fc" and x.ndim - 1 in _axes(x, axis)
    if pairwise and (isinstance(count, Tensor) or count > _LONGEST_SINGLE_SUM):
        wide = cast(wide, np.promote_types(dtype, np.float64))
    return cast(_reduce("ReduceSum", wide, axis, keepdims), dtype)


@lowers(np.prod)
def product(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Tensor:
    x = cast(a, _total_type(tensor(a), dtype))
    if x.dtype.kind == "f":
        return cast(_reduce("ReduceProd", widened(x), axis, keepdims), x.dtype)
    return _fold(np.multiply, x, axis, keepdims=keepdims)


def _fold(ufunc: np.ufunc, x: Tensor, axis: Any, keepdims: bool = False) -> Tensor:
    rows, combine = _as_rows(x, axis), LOWERINGS[ufunc]
    if ufunc.identity is None:
        first, rows = rows[0], rows[1:]
    else:
        first = full(rows.dims[1:], np.array(ufunc.identity), x.dtype)
    (result,) = iterate(rows.dims[0], lambda k, so_far: [combine(so_far, rows[k])], first)
    return unsqueeze(result, _axes(x, axis) if keepdims else ())


@lowers(np.any)
def any_of(a: Any, axis: Any = None, *, keepdims: bool = False) -> Tensor:
    return cast(_reduce("ReduceMax", cast(cast(a, BOOL), np.uint8), axis, keepdims), BOOL)


@lowers(np.all)
def all_of(a: Any, axis: Any = None, *, keepdims: bool = False) -> Tensor:
    return ~any_of(~cast(a, BOOL), axis, keepdims=keepdims)


def comparable(x: Tensor) -> Tensor:
    if x.imaginary or x.dtype == np.uint64:
        raise Unsupported(f"ONNX Runtime cannot order {x.dtype} values")
    return widened(x)


def _extreme(op: str, combine: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def reduction(a: Any, axis: Any = None, *, keepdims: bool = False, initial: Any = None) -> Tensor:
        x = comparable(tensor(a))
        result = _reduce(op, x, axis, keepdims)
        if x.dtype.kind == "f":  # The operator passes over NaN.
            result = where(any_of(isnan(x), axis, keepdims=keepdims), np.nan, result)
        result = cast(result, tensor(a).dtype)
        return result if initial is None else combine(result, cast(initial, result.dtype))

    return reduction


largest = lowers(np.max, np.amax)(_extreme("ReduceMax", maximum))
smallest = lowers(np.min, np.amin)(_extreme("ReduceMin", minimum))


def _position(op: str) -> Callable[..., Tensor]:
    def first(op: str, x: Tensor, axis: int) -> Tensor:
        shape = x.shape[:axis] + x.shape[axis + 1 :]
        return Tensor(emit(op, [x.value], INDEX, shape, axis=axis, keepdims=0))

    def reduction(a: Any, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
        x = comparable(ravel(a) if axis is None else tensor(a))
        k = normalize_axis_index(axis or 0, x.ndim)
        result = first(op, x, k)
        if x.dtype.kind == "f":
            result = where(any_of(isnan(x), k), first("ArgMax", cast(isnan(x), np.int32), k), result)
        return unsqueeze(result, _axes(tensor(a), axis) if keepdims else ())

    return reduction


argmax = lowers(np.argmax)(_position("ArgMax"))
lowers(np.argmin)(_position("ArgMin"))


@lowers(np.mean)
def mean(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Tensor:
    x = tensor(a)
    dtype = dtype or (x.dtype if x.dtype.kind in "fc" else np.float64)
    return cast(total(widened(cast(x, dtype)), axis, keepdims=keepdims) / _count(x, axis), dtype)


@lowers(np.var)
def variance(a: Any, axis: Any = None, *, ddof: Any = 0, keepdims: bool = False) -> Tensor:
    x = tensor(a)
    deviation = x - mean(x, axis, keepdims=True)
    squares = deviation.real**2 + deviation.imag**2 if x.imaginary else deviation**2
    return cast(total(squares, axis, keepdims=keepdims) / (_count(x, axis) - ddof), squares.dtype)


@lowers(np.std)
def deviation(a: Any, axis: Any = None, *, ddof: Any = 0, keepdims: bool = False) -> Tensor:
    return sqrt(variance(a, axis, ddof=ddof, keepdims=keepdims))


@lowers(np.average)
def average(a: Any, axis: int | None = None, weights: Any = None) -> Tensor:
    x = tensor(a)
    if weights is None:
        return mean(x, axis)
    w = tensor(weights)
    w = cast(w, np.result_type(x.dtype, w.dtype, np.float32 if x.dtype.kind in "fc" else np.float64))
    if w.ndim != x.ndim:
        w = unsqueeze(w, [k for k in range(x.ndim) if k not in _axes(x, axis)])
    return total(x * w, axis) / total(w, axis)


@lowers(np.count_nonzero)
def count_nonzero(a: Any, axis: Any = None, *, keepdims: bool = False) -> Tensor:
    return total(cast(a, BOOL), axis, keepdims=keepdims)


@lowers(np.nansum)
def nansum(a: Tensor, axis: Any = None, *, keepdims: bool = False) -> Tensor:
    return total(a, axis, keepdims=keepdims, where=~isnan(a))


@lowers(np.nanmean)
def nanmean(a: Tensor, axis: Any = None, *, keepdims: bool = False) -> Tensor:
    sums = nansum(a, axis, keepdims=keepdims)
    return sums / cast(total(~isnan(a), axis, keepdims=keepdims), sums.dtype)


@lowers(np.nanvar)
def nanvar(a: Tensor, axis: Any = None, *, keepdims: bool = False) -> Tensor:
    return nanmean(abs(a - nanmean(a, axis, keepdims=True)) ** 2, axis, keepdims=keepdims)


@lowers(np.nanstd)
def nanstd(a: Tensor, axis: Any = None, *, keepdims: bool = False) -> Tensor:
    return sqrt(nanvar(a, axis, keepdims=keepdims))


def _skipping_nan(reduction: Callable[..., Tensor], neutral: float) -> Callable[..., Tensor]:
    def skipping(a: Tensor, axis: Any = None, *, keepdims: bool = False) -> Tensor:
        result = reduction(where(isnan(a), cast(neutral, a.dtype), a), axis, keepdims=keepdims)
        return where(all_of(isnan(a), axis, keepdims=keepdims), np.nan, result)

    return skipping


lowers(np.nanmax)(_skipping_nan(largest, -np.inf))
lowers(np.nanmin)(_skipping_nan(smallest, np.inf))
lowers(np.ptp)(lambda a, axis=None: largest(a, axis) - smallest(a, axis))
lowers(np.allclose)(lambda a, b, rtol=1e-5, atol=1e-8: all_of(isclose(a, b, rtol, atol)))


@lowers(np.array_equal)
def array_equal(a1: Tensor, a2: Tensor) -> Tensor:
    return all_of(a1.equals(a2)) if a1.fixed_shape() == a2.fixed_shape() else tensor(False)


@lowers(np.cumsum)
def cumsum(a: Any, axis: int | None = None, dtype: Any = None) -> Tensor:
    x = ravel(a) if axis is None else tensor(a)
    dtype, axis = _total_type(x, dtype), normalize_axis_index(axis or 0, x.ndim)
    return cast(widened(cast(x, dtype)).move("CumSum", x.shape, constant(axis)), dtype)


@lowers(np.cumprod)
def cumprod(a: Any, axis: int | None = None, dtype: Any = None) -> Tensor:
    x = ravel(a) if axis is None else tensor(a)
    return accumulate(np.multiply, cast(x, _total_type(x, dtype)), axis or 0)


def accumulate(ufunc: np.ufunc, array: Any, axis: int = 0) -> Tensor:
    """`ufunc.accumulate`, by doubling the distance that each element has seen."""
    x = tensor(array)
    if ufunc is np.add:
        return cumsum(x, axis)
    if ufunc not in _ASSOCIATIVE:
        raise Unsupported(f"np.{ufunc.__name__}.accumulate is not translated")
    x, axis = cast(x, ufunc.accumulate(np.ones(1, x.dtype)).dtype), normalize_axis_index(axis, x.ndim)
    for level in range(max(x.fixed_shape()[axis] - 1, 0).bit_length()):
        later, earlier = slice(2**level, None), slice(-(2**level))
        combined = LOWERINGS[ufunc](along(x, axis, earlier), along(x, axis, later))
        x = put(x, (slice(None),) * axis + (later,), combined)
    return x


def reduce(ufunc: np.ufunc, array: Any, axis: Any = 0, *, keepdims: bool = False) -> Tensor:
    """`ufunc.reduce`."""
    x = tensor(array)
    if named := _ASSOCIATIVE.get(ufunc):
        return named(x, axis, keepdims=keepdims)
    return _fold(ufunc, cast(x, ufunc.reduce(np.ones(1, x.dtype)).dtype), axis, keepdims)


_ASSOCIATIVE: dict[np.ufunc, Callable[..., Tensor]] = {
    np.add: total,
    np.multiply: product,
    np.maximum: largest,
    np.minimum: smallest,
    np.logical_and: all_of,
    np.logical_or: any_of,
    **{ufunc: functools.partial(_fold, ufunc) for ufunc in (np.bitwise_and, np.bitwise_or, np.bitwise_xor)},
}
