"""Making arrays, changing their shape, and functions of each element."""

from typing import Any

import numpy as np


def zeros(shape: Any, dtype: Any = float) -> Any:
    return np.full(shape, 0, np.dtype(dtype))


def ones(shape: Any, dtype: Any = float) -> Any:
    return np.full(shape, 1, np.dtype(dtype))


def zeros_like(a: Any, dtype: Any = None) -> Any:
    return np.full_like(a, 0, dtype)


def ones_like(a: Any, dtype: Any = None) -> Any:
    return np.full_like(a, 1, dtype)


def eye(N: Any, M: Any = None, k: Any = 0, dtype: Any = float) -> Any:
    return (np.arange(N)[:, None] + k == np.arange(N if M is None else M)).astype(dtype)


def identity(n: Any, dtype: Any = float) -> Any:
    return np.eye(n, dtype=dtype)


def tri(N: Any, M: Any = None, k: Any = 0, dtype: Any = float) -> Any:
    return (np.arange(N)[:, None] + k >= np.arange(N if M is None else M)).astype(dtype)


def tril(m: Any, k: Any = 0) -> Any:
    return np.where(np.tri(m.shape[-2], m.shape[-1], k, bool), m, m.dtype.type(0))


def triu(m: Any, k: Any = 0) -> Any:
    return np.where(np.tri(m.shape[-2], m.shape[-1], k - 1, bool), m.dtype.type(0), m)


def diag(v: Any) -> Any:
    return np.diagonal(v) if v.ndim == 2 else np.where(np.eye(len(v), dtype=bool), v, v.dtype.type(0))


def fill_diagonal(a: Any, val: Any) -> None:
    np.diagonal(a)[:] = val


def trace(a: Any) -> Any:
    return np.sum(np.diagonal(a))


def linspace(start: Any, stop: Any, num: Any = 50, endpoint: bool = True, *, dtype: Any = None) -> Any:
    step = (stop - start) / max(num - 1 if endpoint else num, 1)
    steps = np.arange(num).astype(np.result_type(step)) * step + start
    if endpoint and num > 1:
        steps[-1] = stop
    return (
        steps if dtype is None else (steps if np.dtype(dtype).kind in "fc" else np.floor(steps)).astype(dtype)
    )


def indices(dimensions: Any) -> Any:
    return np.stack(np.meshgrid(*[np.arange(size) for size in dimensions], indexing="ij"))


def meshgrid(*xi: Any, indexing: str = "xy") -> Any:
    if indexing == "xy" and len(xi) > 1:
        grids = np.meshgrid(xi[1], xi[0], *xi[2:], indexing="ij")
        return (grids[1], grids[0], *grids[2:])
    shape = tuple([len(x) for x in xi])
    last = len(xi) - 1
    return tuple([np.full(shape, x[(slice(None),) + (None,) * (last - n)]) for n, x in enumerate(xi)])


# Shapes


def ravel(a: Any) -> Any:
    return np.reshape(np.ascontiguousarray(a), -1)


def flatten(a: Any) -> Any:
    return np.reshape(np.copy(a), -1)


def stack(arrays: Any, axis: int = 0) -> Any:
    return np.moveaxis(np.array(arrays), 0, axis)


def hstack(tup: Any) -> Any:
    parts = [part if np.ndim(part) else np.reshape(part, 1) for part in tup]
    return np.concatenate(parts, 0 if np.ndim(parts[0]) == 1 else 1)


def vstack(tup: Any) -> Any:
    return np.concatenate([part if np.ndim(part) > 1 else np.reshape(part, (1, -1)) for part in tup])


def column_stack(tup: Any) -> Any:
    return np.concatenate([part if part.ndim > 1 else part[:, None] for part in tup], 1)


def append(arr: Any, values: Any, axis: Any = None) -> Any:
    return (
        np.concatenate((flatten(arr), flatten(values)))
        if axis is None
        else np.concatenate((arr, values), axis)
    )


def _along(a: Any, axis: int, key: Any) -> Any:
    return a[(slice(None),) * (axis % a.ndim) + (key,)]


def split(ary: Any, indices_or_sections: Any, axis: int = 0) -> Any:
    if isinstance(indices_or_sections, int):
        size = ary.shape[axis] // indices_or_sections
        indices_or_sections = [size * n for n in tuple(range(1, indices_or_sections))]
    bounds = (0, *indices_or_sections, None)
    return [_along(ary, axis, slice(start, stop)) for start, stop in zip(bounds, bounds[1:], strict=False)]


def take(a: Any, indices: Any, axis: Any = None) -> Any:
    return np.copy(flatten(a)[indices] if axis is None else _along(a, axis, indices))


def take_along_axis(arr: Any, indices: Any, axis: int = -1) -> Any:
    last = arr.ndim - 1
    places = [np.arange(size)[(slice(None),) + (None,) * (last - n)] for n, size in enumerate(arr.shape)]
    places[axis] = indices
    return arr[tuple(places)]


def flipud(m: Any) -> Any:
    return m[::-1]


def fliplr(m: Any) -> Any:
    return m[:, ::-1]


def copyto(dst: Any, src: Any) -> None:
    dst[...] = src


def flatnonzero(a: Any) -> Any:
    return np.nonzero(flatten(a))[0]


# Element by element


def clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    low, high = (min, max) if a_min is None and a_max is None else (a_min, a_max)
    if low is None or high is None:
        return np.minimum(a, high) if low is None else np.maximum(a, low)
    return np.minimum(np.maximum(a, low), high)


def round(a: Any, decimals: int = 0) -> Any:
    if np.result_type(a).kind != "f" or decimals < 0:
        raise NotImplementedError("only floats are rounded, and to whole or decimal places")
    return np.rint(a * 10.0**decimals) / 10.0**decimals


def nan_to_num(x: Any, *, nan: float = 0.0) -> Any:
    largest = np.finfo(x.dtype).max
    return np.where(x != x, x.dtype.type(nan), np.clip(x, -largest, largest))


def polyval(p: Any, x: Any) -> Any:
    points = np.asarray(x)
    y = np.zeros_like(points)
    for coefficient in np.asarray(p):
        y = y * points + coefficient
    return y


def array_equal(a1: Any, a2: Any) -> Any:
    if a1.shape != a2.shape:
        return False
    return bool(np.all(a1 == a2))


def angle(z: Any) -> Any:
    return np.arctan2(np.imag(z), np.real(z))


def isclose(a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8) -> Any:
    return (np.abs(a - b) <= atol + rtol * np.abs(b)) & np.isfinite(b) | (a == b)


def allclose(a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8) -> Any:
    return bool(np.all(np.isclose(a, b, rtol, atol)))


def diff(a: Any, n: int = 1, axis: int = -1) -> Any:
    later, earlier = _along(a, axis, slice(1, None)), _along(a, axis, slice(-1))
    if n > 1:
        return np.diff(np.diff(a, 1, axis), n - 1, axis)
    return later != earlier if a.dtype == bool else later - earlier
