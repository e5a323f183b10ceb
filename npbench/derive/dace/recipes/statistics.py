"""Statistics and products."""

from typing import Any

import numpy as np

from npbench.derive.dace.recipes.arrays import flatten


def mean(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Any:
    values = np.asarray(a)
    if dtype is None and values.dtype.kind in "biu":
        dtype = float
    total = np.sum(values, axis, dtype=dtype, keepdims=keepdims)
    return (total / _count(values, axis)).astype(total.dtype)


def _count(a: Any, axis: Any) -> Any:
    if axis is None:
        return a.size
    count = 1
    for each in (axis,) if isinstance(axis, int) else axis:
        count *= a.shape[each]
    return count


def _squared(a: Any) -> Any:
    return (a * np.conj(a)).real if a.dtype.kind == "c" else (a * 1.0) ** 2


def var(a: Any, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    values = np.asarray(a)
    deviations = _squared(values - np.mean(values, axis, keepdims=True))
    return np.sum(deviations, axis, keepdims=keepdims) / max(_count(values, axis) - ddof, 0)


def std(a: Any, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    return np.sqrt(np.var(a, axis, ddof=ddof, keepdims=keepdims))


def average(a: Any, axis: Any = None, weights: Any = None) -> Any:
    if weights is None:
        return np.mean(a, axis)
    shares = weights.astype(np.result_type(a, weights, np.float64 if a.dtype.kind in "biu" else a.dtype))
    if shares.ndim != a.ndim:
        return np.sum(np.moveaxis(a, axis, -1) * shares, -1) / np.sum(shares)
    return np.sum(a * shares, axis) / np.sum(shares, axis)


def trapezoid(y: Any, x: Any = None, dx: Any = 1.0, axis: int = -1) -> Any:
    lines = np.moveaxis(y, axis, -1)
    widths = dx if x is None else np.diff(x if x.ndim == 1 else np.moveaxis(x, axis, -1))
    return np.sum(widths * (lines[..., 1:] + lines[..., :-1]) / 2.0, -1)


def ptp(a: Any, axis: Any = None) -> Any:
    return np.max(a, axis) - np.min(a, axis)


def count_nonzero(a: Any, axis: Any = None) -> Any:
    return np.sum(a != 0, axis)


def nansum(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return np.sum(np.where(a != a, 0, a), axis, keepdims=keepdims)


def nanmean(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return np.nansum(a, axis, keepdims=keepdims) / np.sum(a == a, axis, keepdims=keepdims).astype(a.dtype)


def cov(m: Any, *, rowvar: bool = True) -> Any:
    rows = (m if rowvar else m.T).astype(np.result_type(m, np.float64))
    rows -= np.mean(rows, 1, keepdims=True)
    return np.squeeze(rows @ np.conj(rows.T) / (rows.shape[1] - 1))


def bincount(x: Any, weights: Any = None, minlength: Any = 0) -> Any:
    if minlength == 0:
        raise NotImplementedError("np.bincount needs a minlength, so that its size is known")
    totals = np.zeros(minlength, np.int64 if weights is None else np.float64)
    if np.max(x) >= minlength:
        raise NotImplementedError("np.bincount needs a minlength that covers every value")
    for i in range(len(x)):
        totals[min(int(x[i]), minlength - 1)] += 1 if weights is None else weights[i]
    return totals


def histogram(a: Any, bins: int = 10, range: Any = None, *, weights: Any = None) -> Any:
    values, shares = flatten(a), None if weights is None else flatten(weights)
    low, high = (values.min(), values.max()) if range is None else range
    if low == high or values.dtype == np.float32:
        raise NotImplementedError("np.histogram needs a range with some width, and not float32")
    edges = np.linspace(low, high, bins + 1)
    totals = np.zeros(bins, np.int64 if shares is None else shares.dtype)
    for i, value in enumerate(values):
        if low <= value <= high:
            guess = min(int((value - edges[0]) / (edges[-1] - edges[0]) * bins), bins - 1)
            place = guess - (value < edges[guess]) + ((value >= edges[guess + 1]) & (guess < bins - 1))
            totals[place] += 1 if shares is None else shares[i]
    return totals, edges


# Products


def dot(a: Any, b: Any) -> Any:
    if np.ndim(a) == 0 or np.ndim(b) == 0:
        return np.asarray(a) * np.asarray(b)
    return np.tensordot(np.asarray(a), np.asarray(b), (-1, -2 if np.ndim(b) > 1 else 0))


def inner(a: Any, b: Any) -> Any:
    return np.tensordot(a, b, (-1, -1))


def vdot(a: Any, b: Any) -> Any:
    return np.conj(flatten(a)) @ flatten(b)


def outer(a: Any, b: Any) -> Any:
    return flatten(a)[:, None] * flatten(b)


def cross(a: Any, b: Any) -> Any:
    if a.shape[-1] != 3 or b.shape[-1] != 3:
        raise NotImplementedError("np.cross needs three components")
    return np.roll(a, -1, -1) * np.roll(b, 1, -1) - np.roll(a, 1, -1) * np.roll(b, -1, -1)


def convolve(a: Any, v: Any, mode: str = "full") -> Any:
    long, short = (np.asarray(a), np.asarray(v)) if len(a) >= len(v) else (np.asarray(v), np.asarray(a))
    n = len(short)
    margins = (n - 1, n - 1) if mode == "full" else (n // 2, (n - 1) // 2) if mode == "same" else (0, 0)
    return np.einsum(
        "ik,k->i", np.lib.stride_tricks.sliding_window_view(np.pad(long, margins), n), short[::-1]
    )


def norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    if ord is None or ord == "fro" or (ord == 2 and (x.ndim == 1 or isinstance(axis, int))):
        return np.sqrt(np.sum(_squared(x), axis, keepdims=keepdims))
    if ord not in (1, np.inf) or not (x.ndim == 1 or isinstance(axis, int)):
        raise NotImplementedError("this norm has no translation")
    return (np.sum if ord == 1 else np.max)(np.abs(x * 1.0), axis, keepdims=keepdims)
