"""Derivatives, integrals, interpolation and convolution of samples."""

import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from npbench.derive.recipes.algebra import conjugate, inexact
from npbench.derive.recipes.arranging import along, on_axis
from npbench.derive.recipes.table import Array, Operand, Static, helper, is_zero, recipe, static


@recipe()
def gradient(f: Array, *varargs: Any, axis: Static = None, edge_order: Static = 1) -> Any:
    axes = tuple(range(f.ndim)) if axis is None else normalize_axis_tuple(axis, f.ndim)
    steps = varargs if len(varargs) == len(axes) else (varargs or (1.0,)) * len(axes)
    found = [_slopes(inexact(f), step, one, edge_order) for one, step in zip(axes, steps, strict=True)]
    return found[0] if len(found) == 1 else tuple(found)


@helper
def _slopes(f: Array, spacing: Operand, axis: int, edge_order: int) -> Array:
    """NumPy's `gradient` along one axis."""

    def at(key: Any) -> tuple[Any, ...]:
        return along(axis, key)

    slopes = np.empty_like(f)
    before, middle, after = at(slice(None, -2)), at(slice(1, -1)), at(slice(2, None))
    if np.ndim(spacing):
        gaps = np.diff(inexact(spacing))
        left, right = on_axis(gaps[:-1], axis, f.ndim), on_axis(gaps[1:], axis, f.ndim)
        rise, fall = (f[after] - f[middle]) / right, (f[middle] - f[before]) / left
        slopes[middle] = (left * rise + right * fall) / (left + right)
    else:
        slopes[middle] = (f[after] - f[before]) / (2 * spacing)
    for end, near, far in ((0, 1, 2), (-1, -2, -3)):
        gap = gaps[end] if np.ndim(spacing) else spacing
        slope = _rise(f, axis, end, near) / gap
        if edge_order == 2:
            second = gaps[near] if np.ndim(spacing) else spacing
            slope = slope + (slope - _rise(f, axis, near, far) / second) * (gap / (gap + second))
        slopes[at(end)] = slope
    return slopes


def _rise(f: Array, axis: int, one: int, other: int) -> Array:
    return f[along(axis, max(one, other))] - f[along(axis, min(one, other))]


@recipe("trapezoid", "trapz")
def trapezoid(y: Array, x: Array = None, dx: Operand = 1.0, axis: Static = -1) -> Array:
    if x is not None:
        dx = on_axis(np.diff(x), axis, y.ndim) if x.ndim == 1 else np.diff(x, axis=axis)
    later, earlier = y[along(axis % y.ndim, slice(1, None))], y[along(axis % y.ndim, slice(None, -1))]
    return np.sum(dx * (later + earlier) / 2.0, axis)


@recipe(helper=True)
def unwrap(p: Array, discont: Any = None, axis: Static = -1, *, period: Operand = 2 * math.pi) -> Array:
    jumps = np.diff(p, axis=axis)
    kind = np.result_type(jumps, period)
    half = period // 2 if kind.kind in "iu" else period / 2
    wrapped = (jumps + half) % period - half
    wrapped = np.where((2 * wrapped == -period) & (jumps > 0), half, wrapped)
    mended = np.where(np.abs(jumps) < (period / 2 if discont is None else discont), 0, wrapped - jumps)
    found = p.astype(kind)
    found[along(axis % p.ndim, slice(1, None))] += np.cumsum(mended, axis)
    return found


@recipe(helper=True)
def interp(
    x: Array, xp: Array, fp: Array, left: Operand = None, right: Operand = None, period: Operand = None
) -> Array:
    x, xp = x.astype(float, copy=False), xp.astype(float, copy=False)
    fp = fp.astype(np.result_type(fp, np.float64), copy=False)
    if period is not None:
        order = np.argsort(xp % abs(period), kind="stable")
        around = np.arange(-1, len(xp) + 1)
        chosen = order[around % len(xp)]
        return np.interp(
            x % abs(period), xp[chosen] % abs(period) + around // len(xp) * abs(period), fp[chosen]
        )
    low = np.maximum(np.searchsorted(xp, x, "right") - 1, 0)
    high = np.minimum(low + 1, len(xp) - 1)
    slope = (fp[high] - fp[low]) / (xp[high] - xp[low])
    found = slope * (x - xp[low]) + fp[low]
    # Beside an infinite value, the line is taken from its other end.
    other = np.where((fp[low] == fp[high]) & (x == x), fp[low], slope * (x - xp[high]) + fp[high])
    found = np.where(x == xp[low], fp[low], np.where(np.isnan(found), other, found))
    found = np.where(x > xp[-1], fp[-1] if right is None else right, found)
    return np.where(x < xp[0], fp[0] if left is None else left, found)


@recipe()
def convolve(a: Array, v: Array, mode: Static = "full") -> Array:
    a, v = np.atleast_1d(a), np.atleast_1d(v)
    return _slide(a, v[::-1], mode) if static(len(v) <= len(a)) else _slide(v, a[::-1], mode)


@recipe()
def correlate(a: Array, v: Array, mode: Static = "valid") -> Array:
    if static(len(v) <= len(a)):
        return _slide(a, conjugate(v), mode)
    return _slide(conjugate(v), a, mode)[::-1].copy()


@helper
def _slide(a: Array, taps: Array, mode: str) -> Array:
    """The product of the taps with each window of a longer vector."""
    m = len(taps)
    count = len(a) if mode == "same" else len(a) + m - 1 if mode == "full" else len(a) - m + 1
    if mode != "valid":
        a = np.pad(a, (m - 1, m - 1))
    first = (m - 1) // 2 if mode == "same" else 0
    totals = np.zeros(count, np.result_type(a, taps))
    for k in range(m):
        start = k if is_zero(first) else first + k
        totals += taps[k] * a[start : start + count]
    return totals
