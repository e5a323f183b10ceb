"""Sums, extremes and statistics."""

import math
from collections.abc import Callable
from typing import Any

import torch

from npbench.derive.torch.dtypes import (
    SIGNED_TWIN,
    accumulator,
    cast,
    inexact,
    ordered,
    to_torch,
    unordered,
)
from npbench.derive.torch.registry import Function, axes_of, provide, provides
from npbench.derive.torch.values import Array, common, tensor_of, value_of, wrap
from npbench.errors import Unsupported


def _reduce(operation: Callable[..., torch.Tensor], tensor: torch.Tensor, axis: Any, keepdims: bool) -> Any:
    """Reduce by an operation that takes several axes."""
    axes = axes_of(axis, tensor.ndim)
    if not axes:  # To torch, no axes means all of them.
        return operation(tensor.unsqueeze(0), (0,), keepdim=False)
    return operation(tensor, axes, keepdim=bool(keepdims))


def _reduce_last(
    operation: Callable[..., torch.Tensor], tensor: torch.Tensor, axis: Any, keepdims: bool
) -> Any:
    """Reduce by an operation on the last axis, which may add axes at the front."""
    axes = axes_of(axis, tensor.ndim)
    kept = [each for each in range(tensor.ndim) if each not in axes]
    shape = [tensor.shape[each] for each in kept]
    length = math.prod(tensor.shape[each] for each in axes)
    result = operation(tensor.permute([*kept, *axes]).reshape(*shape, length))
    if not keepdims:
        return result
    added = result.shape[: result.ndim - len(kept)]
    return result.reshape([*added, *(1 if each in axes else n for each, n in enumerate(tensor.shape))])


def _accumulate(operation: Callable[..., torch.Tensor], a: Any, dtype: Any) -> Any:
    """Apply `operation(tensor, dtype)` in the type that NumPy adds or multiplies in."""
    tensor = tensor_of(a)
    wanted = accumulator(tensor.dtype) if dtype is None else to_torch(dtype)
    return wrap(cast(operation(tensor, torch.int64 if wanted in SIGNED_TWIN else wanted), wanted))


@provides("sum")
def total(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False, where: Any = True) -> Any:
    if where is not True:
        a = Array(tensor_of(a).masked_fill(~tensor_of(where), 0))
    return _accumulate(
        lambda x, kind: _reduce(
            lambda *args, keepdim: torch.sum(*args, keepdim, dtype=kind), x, axis, keepdims
        ),
        a,
        dtype,
    )


@provides("prod")
def product(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Any:
    return _accumulate(
        lambda x, kind: _reduce_last(lambda y: y.prod(-1, dtype=kind), x, axis, keepdims), a, dtype
    )


@provides("cumsum")
def cumsum(a: Any, axis: int | None = None, dtype: Any = None) -> Any:
    return _accumulate(
        lambda x, kind: (x.reshape(-1) if axis is None else x).cumsum(axis or 0, dtype=kind), a, dtype
    )


@provides("cumprod")
def cumprod(a: Any, axis: int | None = None, dtype: Any = None) -> Any:
    return _accumulate(
        lambda x, kind: (x.reshape(-1) if axis is None else x).cumprod(axis or 0, dtype=kind), a, dtype
    )


@provides("max", "amax")
def largest(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    tensor = tensor_of(a)
    return wrap(unordered(_reduce(torch.amax, ordered(tensor), axis, keepdims), tensor.dtype))


@provides("min", "amin")
def smallest(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    tensor = tensor_of(a)
    return wrap(unordered(_reduce(torch.amin, ordered(tensor), axis, keepdims), tensor.dtype))


@provides("argmax")
def argmax(a: Any, axis: int | None = None, *, keepdims: bool = False) -> Any:
    return wrap(_reduce_last(lambda x: x.argmax(-1), ordered(tensor_of(a)), axis, keepdims))


@provides("argmin")
def argmin(a: Any, axis: int | None = None, *, keepdims: bool = False) -> Any:
    return wrap(_reduce_last(lambda x: x.argmin(-1), ordered(tensor_of(a)), axis, keepdims))


@provides("all")
def every(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return wrap(_reduce(torch.all, tensor_of(a, torch.bool), axis, keepdims))


@provides("any")
def some(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return wrap(_reduce(torch.any, tensor_of(a, torch.bool), axis, keepdims))


@provides("count_nonzero")
def count_nonzero(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return total(Array(tensor_of(a, torch.bool)), axis, keepdims=keepdims)


def log_total(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return wrap(_reduce(torch.logsumexp, inexact(tensor_of(a)), axis, keepdims))


def _floats(a: Any, dtype: Any) -> torch.Tensor:
    return inexact(tensor_of(a)) if dtype is None else tensor_of(a, to_torch(dtype))


@provides("mean")
def mean(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Any:
    return wrap(_reduce(torch.mean, _floats(a, dtype), axis, keepdims))


@provides("var")
def var(a: Any, axis: Any = None, dtype: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    tensor = _floats(a, dtype)
    return wrap(
        _reduce(
            lambda *args, keepdim: torch.var(*args, correction=ddof, keepdim=keepdim), tensor, axis, keepdims
        )
    )


@provides("std")
def std(a: Any, axis: Any = None, dtype: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    return wrap(var(a, axis, dtype, ddof=ddof, keepdims=keepdims).tensor.sqrt())


@provides("average")
def average(a: Any, axis: Any = None, weights: Any = None, *, keepdims: bool = False) -> Any:
    if weights is None:
        return mean(a, axis, keepdims=keepdims)
    if value_of(a).dtype.kind in "biu":
        a = Array(tensor_of(a, torch.float64))
    x, w = common(a, weights)
    if w.shape != x.shape:
        (along,) = axes_of(axis, x.ndim)
        w = w.reshape(-1, *[1] * (x.ndim - 1 - along))
    return wrap(
        _reduce(torch.sum, x * w, axis, keepdims) / _reduce(torch.sum, w.expand(x.shape), axis, keepdims)
    )


@provides("quantile")
def quantile(a: Any, q: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    tensor = inexact(tensor_of(a))
    if type(q) not in (int, float):
        tensor = common(Array(tensor), q)[0]

    def interpolate(x: torch.Tensor) -> torch.Tensor:
        ranked = x.sort(-1).values.movedim(-1, 0)
        position = tensor_of(q, torch.float64).reshape(-1) * (len(ranked) - 1)
        share = cast(position.frac(), x.dtype).reshape(-1, *[1] * (x.ndim - 1))
        result = torch.lerp(ranked[position.floor().long()], ranked[position.ceil().long()], share)
        return torch.where(ranked[-1].isnan(), ranked[-1], result).reshape(value_of(q).shape + x.shape[:-1])

    return wrap(_reduce_last(interpolate, tensor, axis, keepdims))


@provides("percentile")
def percentile(a: Any, q: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    share = q / 100 if type(q) in (int, float) else value_of(q) / 100
    return quantile(a, share, axis, keepdims=keepdims)


@provides("median")
def median(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    def middle(x: torch.Tensor) -> torch.Tensor:
        # Torch's median is the lower of the two in the middle.
        low = x.median(-1).values
        return low if x.shape[-1] % 2 else (low - (-x).median(-1).values) / 2

    return wrap(_reduce_last(middle, inexact(tensor_of(a)), axis, keepdims))


@provides("cov")
def cov(m: Any, y: Any = None, rowvar: bool = True, bias: bool = False, ddof: int | None = None) -> Any:
    parts = common(m, 0.0)[:1] if y is None else common(m, y, 0.0)[:2]
    rows = [part.reshape(1, -1) if part.ndim < 2 else part if rowvar else part.T for part in parts]
    data = rows[0] if y is None else torch.cat(rows)
    centred = data - data.mean(1, keepdim=True)
    freedom = data.shape[1] - (int(not bias) if ddof is None else ddof)
    return Array((centred @ centred.mH).div_(freedom).squeeze())


@provides("corrcoef")
def corrcoef(x: Any, y: Any = None, rowvar: bool = True) -> Any:
    covariance = cov(x, y, rowvar).tensor
    deviation = covariance.diagonal().sqrt()
    return Array((covariance / deviation[:, None] / deviation).clamp(-1, 1))


def _skipping_nan(reduction: Function, neutral: float) -> Function:
    def reduce(a: Any, *arguments: Any, **options: Any) -> Any:
        tensor = tensor_of(a)
        if tensor.is_floating_point() or tensor.is_complex():
            tensor = tensor.masked_fill(tensor.isnan(), neutral)
        return reduction(Array(tensor), *arguments, **options)

    return reduce


def _extreme_skipping_nan(reduction: Function, neutral: float) -> Function:
    def reduce(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
        result = _skipping_nan(reduction, neutral)(a, axis, keepdims=keepdims).tensor
        empty = _reduce(torch.all, tensor_of(a).isnan(), axis, keepdims)
        return wrap(result.masked_fill(empty, math.nan) if result.is_floating_point() else result)

    return reduce


@provides("nanmean")
def nanmean(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return wrap(_reduce(torch.nanmean, inexact(tensor_of(a)), axis, keepdims))


@provides("nanvar")
def nanvar(a: Any, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    x = inexact(tensor_of(a))
    if x.is_complex():
        raise Unsupported("np.nanvar of complex numbers has no counterpart in torch")
    squares = (x - nanmean(a, axis, keepdims=True).tensor).square()
    freedom = _reduce(torch.sum, ~x.isnan(), axis, keepdims) - ddof
    return wrap(
        (_reduce(torch.nansum, squares, axis, keepdims) / freedom).masked_fill(freedom <= 0, math.nan)
    )


provide(
    {
        "ptp": lambda a, axis=None, **options: largest(a, axis, **options) - smallest(a, axis, **options),
        "nansum": _skipping_nan(total, 0),
        "nanprod": _skipping_nan(product, 1),
        "nancumsum": _skipping_nan(cumsum, 0),
        "nanargmax": _skipping_nan(argmax, -math.inf),
        "nanargmin": _skipping_nan(argmin, math.inf),
        "nanmax": _extreme_skipping_nan(largest, -math.inf),
        "nanmin": _extreme_skipping_nan(smallest, math.inf),
        "nanstd": lambda a, axis=None, **options: wrap(nanvar(a, axis, **options).tensor.sqrt()),
    }
)
