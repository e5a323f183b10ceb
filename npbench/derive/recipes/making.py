"""New arrays."""

import math
from typing import Any

import numpy as np

from npbench.derive.recipes.table import Array, DType, Static, is_zero, recipe


@recipe()
def zeros(shape: Any, dtype: DType = float, order: Static = "C") -> Array:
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
        values = steps if is_zero(step - 1) else int(step) * steps
    else:
        values = np.arange(math.ceil((stop - start) / step)) * float((start + step) - start)
    if not is_zero(start):
        values = start + values
    return values if dtype is None else values.astype(dtype, copy=False)


@recipe()
def linspace(start: Any, stop: Any, num: Any = 50, endpoint: Static = True, *, dtype: DType = None) -> Array:
    kind = np.result_type(start, stop, 1.0)
    steps = np.arange(num).astype(kind)[(slice(None),) + (None,) * max(np.ndim(start), np.ndim(stop))]
    values = steps * ((stop - start) / max(num - endpoint, 1)) + start
    if endpoint:
        values = np.where(steps == max(num - 1, 1), stop, values)
    if dtype is None:
        return values
    return (np.floor(values) if dtype.kind in "iu" else values).astype(dtype, copy=False)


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


@recipe()
def indices(dimensions: Any, dtype: DType = int) -> Array:
    grid = np.empty((len(dimensions), *dimensions), dtype)
    for axis, length in enumerate(dimensions):
        grid[axis] = np.arange(length)[(slice(None),) + (None,) * (len(dimensions) - axis - 1)]
    return grid
