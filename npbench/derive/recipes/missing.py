"""The functions that take NaN for a missing value."""

from typing import Any

import numpy as np

from npbench.derive.recipes.table import Array, DType, Static, is_zero, recipe


def _filled(a: Array, value: Any) -> Array:
    return np.where(np.isnan(a), value, a) if a.dtype.kind in "fc" else a


@recipe()
def nan_to_num(
    x: Array, copy: Static = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None
) -> Array:
    if x.dtype.kind == "c":
        real, imag = [np.nan_to_num(part, True, nan, posinf, neginf) for part in (x.real, x.imag)]
        found = real + 1j * imag
    elif x.dtype.kind == "f":
        high, low = (
            np.finfo(x.dtype).max if posinf is None else posinf,
            np.finfo(x.dtype).min if neginf is None else neginf,
        )
        found = np.where(np.isnan(x), nan, np.where(x == np.inf, high, np.where(x == -np.inf, low, x)))
    else:
        found = x.copy()
    if copy or not x.ndim:
        return found.astype(x.dtype, copy=False)
    x[...] = found
    return x


@recipe()
def nansum(a: Array, axis: Static = None, dtype: DType = None, *, keepdims: Static = False) -> Array:
    return np.sum(_filled(a, 0), axis, dtype, keepdims=keepdims)


@recipe()
def nanprod(a: Array, axis: Static = None, dtype: DType = None, *, keepdims: Static = False) -> Array:
    return np.prod(_filled(a, 1), axis, dtype, keepdims=keepdims)


@recipe()
def nancumsum(a: Array, axis: Static = None, dtype: DType = None) -> Array:
    return np.cumsum(_filled(a, 0), axis, dtype)


@recipe()
def nancumprod(a: Array, axis: Static = None, dtype: DType = None) -> Array:
    return np.cumprod(_filled(a, 1), axis, dtype)


def _extreme(function: Any, a: Array, worst: float, axis: Any, keepdims: bool) -> Array:
    found = function(_filled(a, worst), axis, keepdims=keepdims)
    return np.where(np.isnan(a).all(axis, keepdims=keepdims), np.nan, found) if a.dtype.kind == "f" else found


@recipe()
def nanmax(a: Array, axis: Static = None, *, keepdims: Static = False) -> Array:
    return _extreme(np.max, a, -np.inf, axis, keepdims)


@recipe()
def nanmin(a: Array, axis: Static = None, *, keepdims: Static = False) -> Array:
    return _extreme(np.min, a, np.inf, axis, keepdims)


@recipe()
def nanargmax(a: Array, axis: Static = None, *, keepdims: Static = False) -> Array:
    return np.argmax(_filled(a, -np.inf), axis, keepdims=keepdims)


@recipe()
def nanargmin(a: Array, axis: Static = None, *, keepdims: Static = False) -> Array:
    return np.argmin(_filled(a, np.inf), axis, keepdims=keepdims)


@recipe()
def nanmean(a: Array, axis: Static = None, dtype: DType = None, *, keepdims: Static = False) -> Array:
    if a.dtype.kind not in "fc":
        return np.mean(a, axis, dtype, keepdims=keepdims)
    total = np.nansum(a, axis, dtype, keepdims=keepdims)
    return (total / np.sum(a == a, axis, keepdims=keepdims)).astype(total.dtype, copy=False)


@recipe(helper=True)
def nanvar(
    a: Array, axis: Static = None, dtype: DType = None, *, ddof: Any = 0, keepdims: Static = False
) -> Array:
    if a.dtype.kind not in "fc":
        return np.var(a, axis, dtype, ddof=ddof, keepdims=keepdims)
    deviation = np.where(np.isnan(a), 0, a - np.nanmean(a, axis, dtype, keepdims=axis is not None))
    total = np.sum((np.abs(deviation) if a.dtype.kind == "c" else deviation) ** 2, axis, keepdims=keepdims)
    count = np.sum(a == a, axis, keepdims=keepdims)
    if not is_zero(ddof):
        count = np.where(count > ddof, count - ddof, np.nan)
    return (total / count).astype(total.dtype, copy=False)


@recipe()
def nanstd(
    a: Array, axis: Static = None, dtype: DType = None, *, ddof: Any = 0, keepdims: Static = False
) -> Array:
    return np.sqrt(np.nanvar(a, axis, dtype, ddof=ddof, keepdims=keepdims))
