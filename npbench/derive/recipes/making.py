"""New arrays."""

import math
from typing import Any

import numpy as np

from npbench.derive.recipes.arranging import on_axis
from npbench.derive.recipes.table import Array, DType, Operand, Static, helper, is_zero, recipe, static
from npbench.errors import Unsupported


@recipe()
def zeros(shape: Any, dtype: Static = float, order: Static = "C") -> Array:
    if np.dtype(dtype).names:
        return np.recarray(shape, dtype)
    return np.full(shape, 0, float if dtype is None else dtype, order)


@recipe()
def ones(shape: Any, dtype: DType = float, order: Static = "C") -> Array:
    return np.full(shape, 1, float if dtype is None else dtype, order)


@recipe()
def empty_like(prototype: Array, dtype: DType = None, *, shape: Any = None) -> Array:
    return np.empty(prototype.shape if shape is None else shape, prototype.dtype if dtype is None else dtype)


@recipe()
def full_like(a: Array, fill_value: Any, dtype: DType = None, *, shape: Any = None) -> Array:
    return np.full(a.shape if shape is None else shape, fill_value, a.dtype if dtype is None else dtype)


@recipe()
def zeros_like(a: Array, dtype: DType = None, *, shape: Any = None) -> Array:
    return np.full_like(a, 0, dtype, shape=shape)


@recipe()
def ones_like(a: Array, dtype: DType = None, *, shape: Any = None) -> Array:
    return np.full_like(a, 1, dtype, shape=shape)


@recipe()
def arange(start: Any, stop: Any = None, step: Any = 1, dtype: DType = None) -> Array:
    if stop is None:
        start, stop = 0, start
    if np.result_type(start, stop, step).kind in "iu":
        steps = np.arange(len(range(start, stop, step)))
        values: Array = steps if is_zero(step - 1) else int(step) * steps
    else:
        values = np.arange(math.ceil((stop - start) / step)) * float((start + step) - start)
    if not is_zero(start):
        values = start + values
    return values if dtype is None else values.astype(dtype, copy=False)


@recipe()
def linspace(
    start: Operand,
    stop: Operand,
    num: Any = 50,
    endpoint: Static = True,
    retstep: Static = False,
    dtype: DType = None,
    axis: Static = 0,
) -> Any:
    values = np.moveaxis(_linspace(start, stop, num, endpoint), 0, axis)
    if dtype is not None:
        values = (np.floor(values) if dtype.kind in "iu" else values).astype(dtype, copy=False)
    if not retstep:
        return values
    step = np.subtract(stop, start, dtype=np.result_type(start, stop, 1.0)) / max(num - endpoint, 1)
    return values, np.where(num - endpoint > 0, step, np.nan)


@helper
def _linspace(start: Operand, stop: Operand, num: Operand, endpoint: bool) -> Array:
    """NumPy's `linspace`."""
    kind = np.result_type(start, stop, 1.0)
    steps = on_axis(np.arange(num).astype(kind), 0, 1 + max(np.ndim(start), np.ndim(stop)))
    is_exact = np.result_type(start, stop) == kind or isinstance(start, int) and isinstance(stop, int)
    span = stop - start if is_exact else np.subtract(stop, start, dtype=kind)
    values = steps * (span / max(num - endpoint, 1)) + start
    if endpoint and num > 1:
        values[-1] = stop
    return values


@recipe()
def logspace(
    start: Any, stop: Any, num: Any = 50, endpoint: Static = True, base: Any = 10.0, dtype: DType = None
) -> Array:
    if np.ndim(base):
        raise Unsupported("an array of bases is not supported; raise it to the powers of np.linspace")
    values = base ** np.linspace(start, stop, num, endpoint)
    return values if dtype is None else values.astype(dtype, copy=False)


@recipe(helper=True)
def geomspace(
    start: Array, stop: Array, num: Any = 50, endpoint: Static = True, dtype: DType = None
) -> Array:
    kind = np.result_type(start, stop, float, dtype)
    sign = np.sign(start.astype(kind))
    values = sign * np.logspace(np.log10(start / sign), np.log10(stop / sign), num, endpoint)
    if num > 0:
        values[0] = start
    if endpoint and num > 1:
        values[-1] = stop
    return values if dtype is None else values.astype(dtype, copy=False)


@recipe()
def eye(N: Any, M: Any = None, k: Any = 0, dtype: DType = float) -> Array:
    return (np.arange(N)[:, None] == _shifted(N if M is None else M, k)).astype(dtype)


@recipe()
def identity(n: Any, dtype: DType = float) -> Array:
    return np.eye(n, dtype=dtype)


@recipe()
def tri(N: Any, M: Any = None, k: Any = 0, dtype: DType = float) -> Array:
    return (np.arange(N)[:, None] >= _shifted(N if M is None else M, k)).astype(dtype, copy=False)


def _shifted(count: Any, by: Any) -> Array:
    return np.arange(count) if is_zero(by) else np.arange(count) - by


@recipe()
def tril(m: Array, k: Any = 0) -> Array:
    return np.where(np.arange(m.shape[-2:][0])[:, None] >= _shifted(m.shape[-1], k), m, m.dtype.type(0))


@recipe()
def triu(m: Array, k: Any = 0) -> Array:
    return np.where(np.arange(m.shape[-2:][0])[:, None] <= _shifted(m.shape[-1], k), m, m.dtype.type(0))


@recipe(helper=True)
def indices(dimensions: Any, dtype: DType = int, sparse: Static = False) -> Any:
    if sparse:
        return np.ix_(*[np.arange(length, dtype=dtype) for length in dimensions])
    grid = np.empty((len(dimensions), *dimensions), dtype)
    for axis, length in enumerate(dimensions):
        grid[axis] = np.arange(length)[(slice(None),) + (None,) * (len(dimensions) - axis - 1)]
    return grid


@recipe("ix_")
def ix_(*args: Any) -> tuple[Array, ...]:
    vectors = [np.asarray(one) for one in args]
    return _crossed([np.flatnonzero(one) if one.dtype == bool else one for one in vectors])


def _crossed(vectors: list[Array]) -> tuple[Array, ...]:
    """Each on an axis of its own."""
    last = len(vectors) - 1
    return tuple(
        one[(None,) * axis + (slice(None),) + (None,) * (last - axis)] for axis, one in enumerate(vectors)
    )


@recipe()
def meshgrid(
    *xi: Any, copy: Static = True, sparse: Static = False, indexing: Static = "xy"
) -> tuple[Array, ...]:
    order = list(range(len(xi)))
    if indexing == "xy" and len(xi) > 1:
        order = [1, 0, *order[2:]]
    grids = _crossed([np.reshape(xi[axis], -1) for axis in order])
    if not sparse:
        grids = np.broadcast_arrays(*grids)
    return tuple(grids[axis].copy() if copy else grids[axis] for axis in order)


def steps_of(key: slice) -> Array:
    """What a slice stands for in `np.r_` and `np.mgrid`."""
    start, step = 0 if key.start is None else key.start, 1 if key.step is None else key.step
    if np.iscomplexobj(step):
        return np.linspace(start, key.stop, int(abs(step)))
    return np.arange(start, key.stop, step)


@recipe("ogrid")
def open_grid(key: Any) -> Any:
    if isinstance(key, slice):
        return steps_of(key)
    vectors = [steps_of(one) for one in key]
    return _crossed([one.astype(np.result_type(*vectors), copy=False) for one in vectors])


@recipe("mgrid")
def dense_grid(key: Any) -> Array:
    return steps_of(key) if isinstance(key, slice) else np.stack(np.broadcast_arrays(*open_grid(key)))


@recipe()
def fromfunction(function: Any, shape: Any, *, dtype: DType = float, **kwargs: Any) -> Any:
    grids = np.meshgrid(*[np.arange(length, dtype=dtype) for length in shape], indexing="ij")
    return function(*grids, **kwargs)


@recipe()
def fromiter(iter: Any, dtype: DType, count: Any = -1) -> Array:
    values = np.array(iter, dtype)
    return values if static(count < 0) else values[:count]


@recipe()
def diag_indices(n: Any, ndim: Static = 2) -> tuple[Array, ...]:
    steps = np.arange(n)
    return (steps,) * ndim


@recipe()
def diag_indices_from(arr: Array) -> tuple[Array, ...]:
    return np.diag_indices(len(arr), arr.ndim)


@recipe()
def tril_indices(n: Any, k: Any = 0, m: Any = None) -> tuple[Array, ...]:
    return _places(np.tri(n, m, k, bool), _below(n, n if m is None else m, k))


@recipe()
def triu_indices(n: Any, k: Any = 0, m: Any = None) -> tuple[Array, ...]:
    columns = n if m is None else m
    return _places(~np.tri(n, m, k - 1, bool), _below(columns, n, -k))


def _below(rows: Any, columns: Any, k: Any) -> Any:
    """How many elements lie on and below a diagonal. As a formula, it is a length that does not depend on data."""
    if is_zero(rows - columns) and isinstance(k, int) and k in (0, -1):
        return rows * (rows + (1 + 2 * k)) // 2
    corners = [max(side, 0) for side in (rows + k, k, rows + k - columns, k - columns)]
    whole, above, beside, both = [side * (side + 1) // 2 for side in corners]
    return whole - above - beside + both


def _places(mask: Array, count: Any) -> tuple[Array, ...]:
    return np.unravel_index(np.flatnonzero(mask)[np.arange(count)], mask.shape)


@recipe()
def tril_indices_from(arr: Array, k: Any = 0) -> tuple[Array, ...]:
    return np.tril_indices(arr.shape[0], k, arr.shape[1])


@recipe()
def triu_indices_from(arr: Array, k: Any = 0) -> tuple[Array, ...]:
    return np.triu_indices(arr.shape[0], k, arr.shape[1])


@recipe()
def mask_indices(n: Any, mask_func: Any, k: Any = 0) -> tuple[Array, ...]:
    return np.nonzero(mask_func(np.ones((n, n), int), k))
