"""New arrays. They are filled by the graph on every call, never stored in it."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from npbench.derive.onnx.graph import INDEX
from npbench.derive.onnx.library.arithmetic import ceil, floor, maximum, where
from npbench.derive.onnx.library.indexing import nonzero
from npbench.derive.onnx.tensor import (
    Tensor,
    as_dims,
    cast,
    common_type,
    expand,
    full,
    iota,
    is_literal,
    lowers,
    ravel,
    strong,
    tensor,
    unsqueeze,
)
from npbench.errors import Unsupported


def _filled(fill: int) -> Callable[..., Tensor]:
    return lambda shape, dtype=None: full(shape, fill, np.dtype(dtype))


def _filled_like(fill: int) -> Callable[..., Tensor]:
    return lambda a, dtype=None, *, shape=None: full_like(a, fill, dtype, shape=shape)


lowers(np.zeros, np.empty)(_filled(0))
lowers(np.ones)(_filled(1))
lowers(np.zeros_like, np.empty_like)(_filled_like(0))
lowers(np.ones_like)(_filled_like(1))


@lowers(np.full)
def filled(shape: Any, fill_value: Any, dtype: Any = None) -> Tensor:
    return full(shape, fill_value, tensor(fill_value).dtype if dtype is None else dtype)


@lowers(np.full_like)
def full_like(a: Any, fill_value: Any, dtype: Any = None, *, shape: Any = None) -> Tensor:
    x = tensor(a)
    return full(x.dims if shape is None else shape, fill_value, x.dtype if dtype is None else dtype)


@lowers(np.array)
def array(a: Any, dtype: Any = None, *, copy: bool = True) -> Tensor:
    if not copy:
        raise Unsupported("np.array without a copy is not translated; use np.asarray")
    return strong(tensor(a)) if dtype is None else cast(a, dtype)


lowers(np.copy)(lambda a: array(a))


def steps_between(start: Any, stop: Any, step: Any) -> Any:
    """The length of `range(start, stop, step)`, or a negative number for an empty one."""
    return stop - start if isinstance(step, int) and step == 1 else -((start - stop) // step)


@lowers(np.arange)
def arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = None) -> Tensor:
    start, stop = (0, start) if stop is None else (start, stop)
    natural = np.result_type(INDEX, *(tensor(limit).dtype for limit in (start, stop, step)))
    dtype = natural if dtype is None else dtype
    if is_literal([start, stop, step]):
        count = max(math.ceil((stop - start) / step), 0)
    else:
        count = maximum(cast(ceil((tensor(stop) - start) / step), INDEX), 0)
    # NumPy rounds the first two elements, and goes on by their difference.
    first, second = cast(start, dtype), cast(start + step, dtype)
    if first.known == 0 and second.known == 1:
        return cast(iota(count), dtype)
    return first + cast(iota(count), dtype) * (second - first)


@lowers(np.linspace)
def linspace(start: Any, stop: Any, num: Any = 50, endpoint: bool = True, *, dtype: Any = None) -> Tensor:
    natural = common_type(tensor(start), tensor(stop), tensor(1.0))
    first, last = cast(start, natural), cast(stop, natural)
    k = unsqueeze(iota(num), list(range(1, 1 + max(first.ndim, last.ndim))))
    intervals = maximum(num - 1 if endpoint else num, 1)
    points = cast(k, natural) * ((last - first) / cast(intervals, natural)) + first
    points = where(k.equals(intervals), last, points)
    if dtype is None:
        return points
    return cast(floor(points) if np.dtype(dtype).kind in "iu" else points, dtype)


@lowers(np.logspace)
def logspace(start: Any, stop: Any, num: Any = 50, endpoint: bool = True, base: Any = 10.0) -> Tensor:
    return tensor(base) ** linspace(start, stop, num, endpoint)


def diagonals(rows: Any, columns: Any) -> Tensor:
    """For each element of a matrix, the diagonal that it lies on."""
    return iota(rows if columns is None else columns) - iota(rows)[:, None]


@lowers(np.eye)
def eye(N: Any, M: Any = None, k: Any = 0, dtype: Any = float) -> Tensor:
    return cast(diagonals(N, M).equals(k), dtype)


@lowers(np.tri)
def tri(N: Any, M: Any = None, k: Any = 0, dtype: Any = float) -> Tensor:
    return cast(diagonals(N, M) <= k, dtype)


lowers(np.identity)(lambda n, dtype=float: eye(n, dtype=dtype))
lowers(np.triu_indices)(lambda n, k=0, m=None: nonzero(diagonals(n, m) >= k))
lowers(np.tril_indices)(lambda n, k=0, m=None: nonzero(diagonals(n, m) <= k))
lowers(np.diag_indices)(lambda n: (iota(n), iota(n)))


@lowers(np.meshgrid)
def meshgrid(*xi: Any, indexing: str = "xy", sparse: bool = False) -> tuple[Tensor, ...]:
    lines, order = [ravel(x) for x in xi], list(range(len(xi)))
    if indexing == "xy":
        order[:2] = order[:2][::-1]
    grids = [unsqueeze(x, [k for k in order if k != axis]) for x, axis in zip(lines, order, strict=True)]
    return tuple(grid if sparse else expand(grid, [lines[k].size for k in order]) for grid in grids)


@lowers(np.indices)
def indices(dimensions: Any, dtype: Any = int) -> Tensor:
    return cast(meshgrid(*map(iota, as_dims(dimensions)), indexing="ij"), dtype)


lowers(np.ix_)(lambda *args: meshgrid(*map(_positions, args), indexing="ij", sparse=True))


def _positions(index: Any) -> Tensor:
    return nonzero(index)[0] if tensor(index).dtype == bool else tensor(index)


def grid(index: Any, sparse: bool) -> Any:
    """`np.mgrid[index]`, or with `sparse` `np.ogrid[index]`."""
    lines = [_grid_line(entry) for entry in (index if isinstance(index, tuple) else [index])]
    if not isinstance(index, tuple):
        return lines[0]
    dtype = common_type(*lines)
    grids = meshgrid(*(cast(line, dtype) for line in lines), indexing="ij", sparse=sparse)
    return grids if sparse else tensor(grids)


def _grid_line(entry: slice) -> Tensor:
    start = 0 if entry.start is None else entry.start
    if isinstance(entry.step, complex):
        return linspace(start, entry.stop, int(abs(entry.step)))
    return arange(start, entry.stop, 1 if entry.step is None else entry.step)
