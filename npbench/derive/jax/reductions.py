"""Reductions and products, which have to leave padding out."""

import functools
import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from numpy.lib.array_utils import normalize_axis_tuple

from npbench.derive.jax import indexing, views
from npbench.derive.jax.arithmetic import apply
from npbench.derive.jax.containers import array_of, result, value_of
from npbench.derive.jax.memory import TRACE, Array
from npbench.derive.jax.padding import axes_of, common, filled, full, moved, packed
from npbench.derive.jax.values import Refusal, Value, cast


def _axes(value: Value, axis: Any) -> tuple[int, ...]:
    return normalize_axis_tuple(range(value.ndim) if axis is None else axis, value.ndim)


def _reduced(value: Value, axes: tuple[int, ...], keepdims: bool, data: jax.Array) -> Any:
    extents = [None if n in axes else e for n, e in enumerate(value.extents) if keepdims or n not in axes]
    return result(Value(data, tuple(extents)))


def _limit(dtype: np.dtype, top: bool) -> Any:
    if dtype.kind in "iu":
        return np.iinfo(dtype).max if top else np.iinfo(dtype).min
    return top if dtype.kind == "b" else math.inf if top else -math.inf


def _accumulated(function: Callable[..., Any], value: Value, dtype: Any) -> Value:
    """`value` in the dtype in which NumPy's `function` accumulates it."""
    wanted = function(np.ones(1, value.dtype), dtype=dtype).dtype
    return Value(cast(value.data, wanted), value.extents)


def _total(name: str, neutral: int) -> Callable[..., Any]:
    def reduce(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Any:
        value = _accumulated(getattr(np, name), value_of(a), dtype)
        axes = _axes(value, axis)
        data = getattr(jnp, name)(filled(value, axes, neutral), axes, value.dtype, keepdims=keepdims)
        return _reduced(value, axes, keepdims, data)

    return reduce


def _bound(name: str, top: bool) -> Callable[..., Any]:
    def reduce(a: Any, axis: Any = None, *, keepdims: bool = False, initial: Any = None) -> Any:
        value = value_of(a)
        if name in ("any", "all"):
            value = Value(cast(value.data, bool), value.extents)
        axes = _axes(value, axis)
        data = getattr(jnp, name)(filled(value, axes, _limit(value.dtype, top)), axes, keepdims=keepdims)
        if initial is not None:
            data = (jnp.minimum if top else jnp.maximum)(data, cast(value_of(initial).data, data.dtype))
        return _reduced(value, axes, keepdims, data)

    return reduce


def _mean(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Any:
    value = _accumulated(np.mean, value_of(a), dtype)
    axes = _axes(value, axis)
    return _reduced(
        value, axes, keepdims, jnp.mean(value.data, axes, keepdims=keepdims, where=value.mask(axes))
    )


def _spread(name: str) -> Callable[..., Any]:
    def reduce(a: Any, axis: Any = None, dtype: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
        value = _accumulated(np.mean, value_of(a), dtype)
        axes = _axes(value, axis)
        data = getattr(jnp, name)(value.data, axes, ddof=ddof, keepdims=keepdims, where=value.mask(axes))
        return _reduced(value, axes, keepdims, data)

    return reduce


def _along(a: Any, axis: int | None) -> tuple[Value, int]:
    """The value with its elements along `axis` at the front; flattened if there is no axis."""
    value = value_of(a)
    if axis is None and value.ndim != 1:
        value = Value(full(value).ravel())
    axis = (axis or 0) % value.ndim
    return packed(value, axis), axis


def _position(name: str, top: bool) -> Callable[..., Any]:
    def reduce(a: Any, axis: int | None = None, *, keepdims: bool = False) -> Any:
        if not value_of(a).padded:
            return result(Value(getattr(jnp, name)(value_of(a).data, axis, keepdims=keepdims)))
        value, axis = _along(a, axis)
        data = getattr(jnp, name)(filled(value, (axis,), _limit(value.dtype, top)), axis, keepdims=keepdims)
        return _reduced(value, (axis,), keepdims, data)

    return reduce


def _running(name: str) -> Callable[..., Any]:
    def scan(a: Any, axis: int | None = None, dtype: Any = None) -> Array:
        value, axis = _along(_accumulated(getattr(np, name), value_of(a), dtype), axis)
        return Array.new(Value(getattr(jnp, name)(value.data, axis, value.dtype), value.extents))

    return scan


def _sortable(a: Any, axis: int | None) -> tuple[Value, int]:
    """The value with padding that sorts last."""
    value, axis = _along(a, axis)
    last = math.nan if value.dtype.kind in "fc" else _limit(value.dtype, top=True)
    return Value(filled(value, (axis,), last), value.extents), axis


def _sort(a: Any, axis: int | None = -1, kind: str | None = None, *, stable: bool = False) -> Array:
    value, axis = _sortable(a, axis)
    return Array.new(Value(jnp.sort(value.data, axis), value.extents))


def _argsort(a: Any, axis: int | None = -1, kind: str | None = None, *, stable: bool = False) -> Array:
    value, axis = _sortable(a, axis)
    positions = lax.broadcasted_iota(np.int64, value.shape, axis)
    ordered, positions = lax.sort((value.data, positions), axis, is_stable=True)
    if not stable and kind not in ("stable", "mergesort"):
        ties = (ordered == jnp.roll(ordered, 1, axis)) & (
            lax.broadcasted_iota(np.int64, value.shape, axis) > 0
        )
        ties = filled(Value(ties, value.extents), tuple(range(value.ndim)), False)
        TRACE.get().forbid(ties.any(), 'NumPy orders equal elements in its own way; pass kind="stable"')
    return Array.new(Value(positions, value.extents))


_sum = _total("sum", 0)


def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    value = _accumulated(np.mean, value_of(x), None)
    axes = _axes(value, axis)
    data = filled(value, axes, 0) if ord in (None, "fro", 1, 2, math.inf) else full(value)
    return _reduced(value, axes, keepdims, jnp.linalg.norm(data, ord, axis, keepdims))


def _count_nonzero(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return _sum(apply(np.not_equal, a, 0), axis, keepdims=keepdims)


def _product(function: Callable[..., jax.Array], a: Any, b: Any) -> Any:
    x, y = value_of(a), value_of(b)
    if not (x.ndim and y.ndim):
        return apply(np.multiply, array_of(a), array_of(b))
    dtype = np.result_type(x.dtype, y.dtype)
    if max(x.ndim, y.ndim) > 2:
        return result(Value(function(cast(full(x), dtype), cast(full(y), dtype))))
    inner = common([axes_of(x)[-1], axes_of(y)[0]])
    x, y = moved(x, -1, inner), moved(y, 0, inner)
    data = function(cast(filled(x, (-1,), 0), dtype), cast(filled(y, (0,), 0), dtype))
    return result(Value(data, x.extents[:-1] + y.extents[1:]))


def outer(ufunc: np.ufunc, a: Any, b: Any) -> Any:
    return apply(ufunc, indexing.select(array_of(a), (..., *[None] * value_of(b).ndim)), array_of(b))


def _flat(a: Any) -> Any:
    return a if value_of(a).ndim == 1 else views.ravel(a)


FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.sum: _sum,
    np.prod: _total("prod", 1),
    np.max: _bound("max", top=False),
    np.amax: _bound("max", top=False),
    np.min: _bound("min", top=True),
    np.amin: _bound("min", top=True),
    np.any: _bound("any", top=False),
    np.all: _bound("all", top=True),
    np.mean: _mean,
    np.var: _spread("var"),
    np.std: _spread("std"),
    np.argmax: _position("argmax", top=False),
    np.argmin: _position("argmin", top=True),
    np.cumsum: _running("cumsum"),
    np.cumprod: _running("cumprod"),
    np.sort: _sort,
    np.argsort: _argsort,
    np.count_nonzero: _count_nonzero,
    np.linalg.norm: _norm,
    np.dot: functools.partial(_product, jnp.dot),
    np.matmul: functools.partial(_product, jnp.matmul),
    np.outer: lambda a, b: outer(np.multiply, _flat(a), _flat(b)),
}

_REDUCTIONS = {
    np.add: np.sum,
    np.multiply: np.prod,
    np.maximum: np.max,
    np.minimum: np.min,
    np.logical_or: np.any,
    np.logical_and: np.all,
}


def reduce(ufunc: np.ufunc, array: Any, axis: Any = 0, **keywords: Any) -> Any:
    if ufunc not in _REDUCTIONS:
        raise Refusal(f"np.{ufunc.__name__}.reduce has no counterpart in JAX")
    return FUNCTIONS[_REDUCTIONS[ufunc]](array, axis, **keywords)


def accumulate(ufunc: np.ufunc, array: Any, axis: int = 0) -> Array:
    value, axis = _along(_accumulated(ufunc.accumulate, value_of(array), None), axis)
    return Array.new(Value(getattr(jnp, ufunc.__name__).accumulate(value.data, axis), value.extents))
