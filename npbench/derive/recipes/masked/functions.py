"""The functions of `np.ma`."""

from typing import Any

import numpy as np

from npbench.derive.recipes.masked.arrays import (
    DOMAINS,
    METHODS,
    MOVING,
    Masked,
    combined,
    limit,
    made,
    union,
    values_of,
)
from npbench.derive.recipes.operators import holds, plain
from npbench.derive.recipes.table import Array, DType, Static, insist, recipe


def _of_ma(*names: str) -> Any:
    return recipe(*(f"ma.{name}" for name in names), part_of=Masked)


@_of_ma("array", "MaskedArray", "asarray", "asanyarray")
def array(
    data: Any, mask: Any = None, dtype: DType = None, copy: Static = False, *, fill_value: Any = None
) -> Any:
    if holds(data, "hidden"):
        data = Masked(
            np.array([values_of(one) for one in data]),
            np.array([getmaskarray(one) for one in data]),
            None,
            False,
            False,
        )
    values = np.array(values_of(data), dtype) if copy else np.asarray(values_of(data), dtype)
    is_masked, is_given = hasattr(data, "filler"), mask is not None
    if is_given and np.ndim(mask):
        hidden = np.asarray(plain(mask), bool)
        hidden = hidden if hidden.ndim == values.ndim else hidden.reshape(values.shape)
        np.broadcast_shapes(hidden.shape, values.shape)
        hidden = hidden | data.hidden if is_masked else hidden.copy() if copy else hidden
    elif is_given:
        hidden = union(values.shape, data) | bool(mask)
    else:
        hidden = data.hidden if is_masked and not copy else union(values.shape, data)
    found = made(
        values,
        hidden,
        data,
        is_full=(is_given and not isinstance(mask, np.bool_)) or (is_masked and data.is_full),
        shares=is_masked and not copy,
    )
    if fill_value is not None:
        found.filler = fill_value
    return found


def _masked(a: Any) -> Any:
    return a if hasattr(a, "hidden") else array(a)


@_of_ma("getdata")
def getdata(a: Any) -> Array:
    return np.asarray(values_of(a))


@_of_ma("getmaskarray")
def getmaskarray(arr: Any) -> Array:
    return arr.hidden if hasattr(arr, "hidden") else np.zeros(np.shape(arr), bool)


@_of_ma("getmask")
def getmask(a: Any) -> Array:
    return a.mask if hasattr(a, "filler") else a.hidden if hasattr(a, "hidden") else np.False_


@_of_ma("is_masked")
def is_masked(x: Any) -> bool:
    return hasattr(x, "hidden") and bool(np.any(x.hidden))


@_of_ma("isMaskedArray")
def is_masked_array(x: Any) -> bool:
    return hasattr(x, "filler") or is_masked(x)


@_of_ma("count_masked")
def count_masked(arr: Any, axis: Static = None) -> Array:
    return getmaskarray(arr).sum(axis)


@_of_ma("filled")
def filled(a: Any, fill_value: Any = None) -> Array:
    if hasattr(a, "is_constant"):
        return np.where(a.hidden, 1e20 if fill_value is None else fill_value, a.values)
    return a.filled(fill_value) if hasattr(a, "filler") else np.asarray(a)


@_of_ma("masked_all")
def masked_all(shape: Any, dtype: DType = float) -> Any:
    return array(np.zeros(shape, dtype), True)


@_of_ma("masked_where")
def masked_where(condition: Any, a: Any, copy: Static = True) -> Any:
    values = np.array(values_of(a)) if copy else np.asarray(values_of(a))
    hidden = union(values.shape, a) | filled(condition, True).astype(bool)
    if hasattr(a, "filler") and not copy:
        a.mask = hidden
        return a
    return made(values, hidden, a, is_full=hasattr(a, "filler") and a.is_full)


@_of_ma("masked_invalid")
def masked_invalid(a: Any, copy: Static = True) -> Any:
    found = masked_where(~np.isfinite(getdata(a)), a, copy)
    found.is_full = True
    return found


@_of_ma("masked_values")
def masked_values(x: Any, value: Any, rtol: Any = 1e-5, atol: Any = 1e-8) -> Any:
    values = np.array(filled(x, value))
    hidden = np.isclose(values, value, rtol, atol) if values.dtype.kind == "f" else values == value
    return Masked(values, hidden, value, False, False)


@_of_ma("masked_inside")
def masked_inside(x: Any, v1: Any, v2: Any, copy: Static = True) -> Any:
    return masked_where((getdata(x) >= min(v1, v2)) & (getdata(x) <= max(v1, v2)), x, copy)


@_of_ma("masked_outside")
def masked_outside(x: Any, v1: Any, v2: Any, copy: Static = True) -> Any:
    return masked_where((getdata(x) < min(v1, v2)) | (getdata(x) > max(v1, v2)), x, copy)


@_of_ma("where")
def where(condition: Any, x: Any, y: Any) -> Any:
    test = filled(condition, False)
    yes, no = [
        np.zeros((), getdata(other).dtype) if getattr(one, "is_constant", False) else getdata(one)
        for one, other in ((x, y), (y, x))
    ]
    found = np.where(test, yes, no)
    return made(
        found, np.where(test, union(found.shape, x), union(found.shape, y)) | union(found.shape, condition)
    )


@_of_ma("average")
def average(a: Any, axis: Static = None, weights: Any = None) -> Any:
    a = _masked(a)
    if weights is None:
        return a.mean(axis)
    own = filled(weights, 0)
    if own.ndim != a.ndim:
        own = own[(slice(None),) + (None,) * (a.ndim - 1 - axis % a.ndim)]
    own = np.where(a.hidden, 0, own).astype(
        np.result_type(a.dtype, own, float if a.dtype.kind in "biu" else own)
    )
    total, scale = (a.filled(0) * own).sum(axis), own.sum(axis)
    hidden = a.hidden.all(axis) | ~np.isfinite(total / scale) if total.ndim else a.hidden.all()
    return made(np.where(hidden, total, total / scale), hidden)


@_of_ma("median")
def median(a: Any, axis: Static = None) -> Any:
    a = _masked(a)
    rows = a.ravel() if axis is None else np.moveaxis(a, axis, -1)
    ordered, count = np.sort(rows.filled(limit(a.dtype, True))), rows.count(-1, True)
    insist(not np.isnan(ordered[..., -1]).any(), "no NaN is left unmasked here")
    low, high = [
        np.take_along_axis(ordered, at, -1)[..., 0] for at in (np.maximum(count - 1, 0) // 2, count // 2)
    ]
    hidden = count[..., 0] == 0
    return made(np.where(hidden, 0, (low.astype(np.result_type(low, 1.0)) + high) / 2), hidden)


def _comparing(name: str, test: Any) -> None:
    def masked_by(x: Any, value: Any, copy: Static = True) -> Any:
        found = masked_where(test(getdata(x), getdata(value)) | getmaskarray(value), x, copy)
        if name == "equal":
            found.filler = value
        return found

    _of_ma(f"masked_{name}")(masked_by)


def _making(name: str) -> None:
    def make(*args: Any, **options: Any) -> Any:
        return array(getattr(np, name)(*args, **options))

    _of_ma(name)(make)


def _joining(name: str) -> None:
    def join(arrays: Any, *args: Any, **options: Any) -> Any:
        parts = [getdata(one) for one in arrays], [getmaskarray(one) for one in arrays]
        return made(
            *[getattr(np, name)(part, *args, **options) for part in parts], is_full=name != "concatenate"
        )

    _of_ma(name)(join)


def _method(name: str) -> None:
    def call(a: Any, *args: Any, **options: Any) -> Any:
        return getattr(_masked(a), name)(*args, **options)

    _of_ma(name)(call)


def _unary(name: str) -> None:
    def compute(a: Any) -> Any:
        a = _masked(a)
        found, hidden = getattr(np, name)(a.values), a.hidden
        if name in DOMAINS:
            hidden = hidden | ~np.isfinite(found) | DOMAINS[name][0](a.values)
        return made(np.where(hidden, a.values, found), hidden, a, is_full=name in DOMAINS, shares=True)

    _of_ma(name)(compute)


def _binary(name: str, operator: str) -> None:
    def compute(a: Any, b: Any) -> Any:
        return combined(operator, a, b)

    _of_ma(name)(compute)


for _name in "equal not_equal less less_equal greater greater_equal".split():
    _comparing(_name, getattr(np, _name))
for _name in ("zeros", "ones", "empty"):
    _making(_name)
for _name in ("concatenate", "stack", "vstack", "hstack", "dstack", "column_stack"):
    _joining(_name)
for _name in (*METHODS, *MOVING, "count", "compressed", "anom"):
    _method(_name)
for _name in (*DOMAINS, "absolute", "exp", "sin", "cos", "arctan", "sinh", "cosh", "tanh", "floor", "ceil"):
    _unary(_name)
for _pair in {
    "add": "add",
    "subtract": "sub",
    "multiply": "mul",
    "divide": "truediv",
    "power": "pow",
}.items():
    _binary(*_pair)
