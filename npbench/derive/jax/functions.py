"""Calls into NumPy, answered by `jax.numpy` in the dtypes that NumPy would return."""

import functools
import math
import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from npbench.derive.jax import creation, delegated, indexing, reductions, views
from npbench.derive.jax.arithmetic import apply, assign, operate, where
from npbench.derive.jax.containers import is_traced, result, value_of
from npbench.derive.jax.creation import converted
from npbench.derive.jax.memory import TRACE, Array
from npbench.derive.jax.padding import broadcast, filled, full
from npbench.derive.jax.values import Extent, Refusal, Value, cast

# They describe types and sizes, and compute nothing.
_DESCRIBING = (np.dtype, np.finfo, np.iinfo, np.result_type, np.issubdtype, np.errstate, np.broadcast_shapes)


def call(function: Any, args: list[Any], keywords: dict[str, Any]) -> Any:
    """Trace `function`, which is not the program's own."""
    if function in _DESCRIBING:
        return function(*(a.form.dtype if isinstance(a, Array) else a for a in args), **keywords)
    if isinstance(function, type) and issubclass(function, np.generic):
        return (
            result(converted(args[0], function)) if is_traced(args) or np.ndim(args[0]) else function(*args)
        )
    traced = _counterpart(function)
    if function not in creation.FUNCTIONS and not is_traced((args, keywords)) and all(map(_is_small, args)):
        known = function(*args, **keywords)
        if isinstance(known, np.generic | int):  # a size, most likely, which has to stay known
            return known
    out = keywords.pop("out", None)
    if isinstance(function, np.ufunc) and len(args) > function.nin:
        out = args.pop()
    if out is None:
        return traced(*args, **keywords)
    chosen = keywords.pop("where", None)
    answer = traced(*args, **keywords)
    assign(out, answer if chosen is None else where(chosen, converted(answer, out.form.dtype), out))
    return out


def _is_small(argument: Any) -> bool:
    return not isinstance(argument, range) or len(argument) < 100


def _counterpart(function: Any) -> Callable[..., Any]:
    if function in _FUNCTIONS:
        return _FUNCTIONS[function]
    if isinstance(function, np.ufunc):
        return functools.partial(apply, function)
    name, owner = getattr(function, "__name__", repr(function)), getattr(function, "__self__", None)
    if isinstance(owner, np.ufunc) and name in _UFUNC_METHODS:
        return functools.partial(_UFUNC_METHODS[name], owner)
    raise Refusal(f"{name} cannot be traced")


def _where(condition: Any, *choices: Any) -> Any:
    return where(condition, *choices) if choices else _nonzero(condition)


def _nonzero(a: Any) -> tuple[Array, ...]:
    return tuple(map(Array.new, indexing.nonzero(value_of(a))))


def _argwhere(a: Any) -> Array:
    columns = indexing.nonzero(value_of(a))
    return Array.new(Value(jnp.stack([column.data for column in columns], 1), (*columns[0].extents, None)))


def _put_along_axis(arr: Array, indices: Any, values: Any, axis: int) -> None:
    index: list[Any] = [Value(grid) for grid in jnp.indices(full(arr.read()).shape, sparse=True)]
    index[axis] = indices
    indexing.put(arr, tuple(index), values)


def _clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    answer = result(replace(value_of(a), weak=False))
    for ufunc, bounds in ((np.maximum, (a_min, min)), (np.minimum, (a_max, max))):
        for bound in bounds:
            answer = answer if bound is None else apply(ufunc, answer, bound)
    return answer


def _bincount(x: Any, weights: Any = None, minlength: int = 0) -> Array:
    """Of length `minlength` if that is given, and otherwise padded to the length of `x` or more."""
    amounts = converted(1, np.int64) if weights is None else converted(weights, float)
    (bins, added), extents = broadcast([converted(x, np.int64), amounts])
    bins = filled(Value(bins, extents), (0,), -1)
    room = operator.index(minlength) or max(bins.size, 256)
    TRACE.get().forbid(
        bins.max() >= room, f"np.bincount has more than {room} bins; give it a larger minlength"
    )
    counts = jax.ops.segment_sum(jnp.broadcast_to(added, bins.shape), bins, room)
    return Array.new(
        Value(counts, () if minlength else (Extent.run(room, Value(bins.max() + 1, weak=True)),))
    )


def _unique(
    ar: Any, return_index: bool = False, return_inverse: bool = False, return_counts: bool = False
) -> Any:
    data = full(value_of(ar))
    values, index, inverse, counts = jnp.unique(data, True, True, True, size=data.size)
    extents = (Extent.run(data.size, Value(jnp.count_nonzero(counts), weak=True)),)
    extras = ((return_index, index, extents), (return_inverse, inverse, ()), (return_counts, counts, extents))
    made = [Array.new(Value(cast(extra, np.int64), own)) for wanted, extra, own in extras if wanted]
    return (Array.new(Value(values, extents)), *made) if made else Array.new(Value(values, extents))


def _at(ufunc: np.ufunc, a: Array, indices: Any, b: Any) -> None:
    """`np.add.at` and its like, where every one of equal indices counts."""
    methods = {
        np.add: "add",
        np.subtract: "subtract",
        np.multiply: "multiply",
        np.maximum: "max",
        np.minimum: "min",
    }
    if ufunc not in methods:
        raise Refusal(f"np.{ufunc.__name__}.at has no counterpart in JAX")
    parts = indices if isinstance(indices, tuple) else (indices,)
    index = tuple(part if isinstance(part, slice) else full(value_of(part)) for part in parts)
    data = full(a.read())
    a.write(getattr(data.at[index], methods[ufunc])(cast(full(value_of(b)), data.dtype)))


def _fill_diagonal(a: Array, val: Any) -> None:
    if a.form.ndim != 2:
        raise Refusal("np.fill_diagonal is traced for matrices only")
    assign(views.diagonal(a), val)


def _copy_to(dst: Array, src: Any, *, where: Any = True) -> None:
    assign(dst, _where(where, converted(src, dst.form.dtype), dst))


def _size(a: Any, axis: int | None = None) -> Any:
    value = value_of(a)
    if axis is not None:
        return value.length(axis)
    if not value.padded:
        return math.prod(value.shape)
    return functools.reduce(
        functools.partial(operate, np.multiply), map(value.length, range(value.ndim)), value_of(1)
    )


_UFUNC_METHODS: dict[str, Callable[..., Any]] = {
    "reduce": reductions.reduce,
    "accumulate": reductions.accumulate,
    "outer": reductions.outer,
    "at": _at,
}

_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    **creation.FUNCTIONS,
    **delegated.FUNCTIONS,
    **views.FUNCTIONS,
    **reductions.FUNCTIONS,
    np.where: _where,
    np.nonzero: _nonzero,
    np.flatnonzero: lambda a: _nonzero(views.ravel(a))[0],
    np.argwhere: _argwhere,
    np.put_along_axis: _put_along_axis,
    np.divmod: lambda a, b: (apply(np.floor_divide, a, b), apply(np.remainder, a, b)),
    np.clip: _clip,
    np.bincount: _bincount,
    np.unique: _unique,
    np.fill_diagonal: _fill_diagonal,
    np.copyto: _copy_to,
    np.size: _size,
    np.ndim: lambda a: value_of(a).ndim,
    np.shape: lambda a: tuple(map(value_of(a).length, range(value_of(a).ndim))),
}
