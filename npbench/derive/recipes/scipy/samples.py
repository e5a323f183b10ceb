"""Distances between points, and statistics, integrals and interpolation of samples."""

import math
from typing import Any

import numpy as np

from npbench.derive.recipes.algebra import inexact
from npbench.derive.recipes.arranging import along, on_axis
from npbench.derive.recipes.scipy.special import entr, rel_entr
from npbench.derive.recipes.table import (
    Array,
    Operand,
    Static,
    insist,
    leave_to_library,
    loops_are_fast,
    recipe,
    same_length,
    static,
)
from npbench.errors import Unsupported

_TERMS = {
    "euclidean": lambda gap, p: gap * gap,
    "sqeuclidean": lambda gap, p: gap * gap,
    "cityblock": lambda gap, p: np.abs(gap),
    "chebyshev": lambda gap, p: np.abs(gap),
    "minkowski": lambda gap, p: np.abs(gap) ** p,
    "hamming": lambda gap, p: (gap != 0) * 1.0,
}


def _finished(total: Array, metric: str, p: Any, count: Any) -> Array:
    if metric in ("euclidean", "minkowski"):
        return np.sqrt(total) if metric == "euclidean" else total ** (1 / p)
    return total / count if metric == "hamming" else total


@recipe("scipy.spatial.distance.cdist", helper=True)
def cdist(XA: Array, XB: Array, metric: Static = "euclidean", *, p: Operand = 2.0) -> Array:
    """The distance of each row of one matrix from each row of another."""
    a, b, count = np.asarray(XA, float), np.asarray(XB, float), same_length(XA.shape[1], XB.shape[1])
    if metric in ("cosine", "correlation"):
        a, b = [one - one.mean(axis=1, keepdims=True) if metric == "correlation" else one for one in (a, b)]
        return 1 - np.clip(a @ b.T / np.outer(np.linalg.norm(a, axis=1), np.linalg.norm(b, axis=1)), -1, 1)
    if not isinstance(metric, str) or metric not in _TERMS:
        raise Unsupported("this metric is not supported")
    term, combine = _TERMS[metric], np.maximum if metric == "chebyshev" else np.add
    if loops_are_fast():
        return _finished(combine.reduce(term(a[:, None] - b, p), 2), metric, p, count)
    total = np.zeros((len(a), len(b)))  # All the differences at once might not fit in memory.
    for k in range(count):
        total = combine(total, term(a[:, k, None] - b[:, k], p))
    return _finished(total, metric, p, count)


@recipe("scipy.spatial.distance_matrix")
def distance_matrix(x: Array, y: Array) -> Array:
    return cdist(x, y)


@recipe("scipy.spatial.distance.pdist")
def pdist(X: Array, metric: Static = "euclidean", **options: Any) -> Array:
    return cdist(X, X, metric, **options)[np.triu_indices(len(X), 1)]


@recipe("scipy.spatial.distance.squareform")
def squareform(X: Array, *, checks: Any = True) -> Array:
    if X.ndim == 2:
        return X[np.triu_indices(len(X), 1)]
    n = int(math.sqrt(2 * len(X))) + 1
    low, high = np.minimum.outer(np.arange(n), np.arange(n)), np.maximum.outer(np.arange(n), np.arange(n))
    places = np.maximum(low * n - low * (low + 3) // 2 + high - 1, 0)
    return np.where(low == high, X.dtype.type(0), X[places])


def _register(metric: str) -> None:
    def between(u: Array, v: Array, p: Operand = 2.0) -> Array:
        if np.result_type(u, v) != np.float64 or (metric != "minkowski" and static(p) != 2):
            raise Unsupported("only vectors of float64 are supported, without weights")
        if metric not in _TERMS:
            return cdist(u[None], v[None], metric)[0, 0]
        terms = _TERMS[metric](u - v, p)
        return _finished(terms.max() if metric == "chebyshev" else terms.sum(), metric, p, len(u))

    recipe(f"scipy.spatial.distance.{metric}")(between)


for _metric in (*_TERMS, "cosine", "correlation"):
    _register(_metric)


@recipe("scipy.stats.zscore")
def zscore(a: Array, axis: Static = 0, ddof: Any = 0) -> Array:
    return (a - a.mean(axis, keepdims=True)) / a.std(axis, ddof=ddof, keepdims=True)


def _moment(a: Array, axis: Any, order: int) -> Array:
    centred = inexact(a) - a.mean(axis, keepdims=True)
    return (centred**order).mean(axis) / (centred**2).mean(axis) ** (order / 2)


@recipe("scipy.stats.skew")
def skew(a: Array, axis: Static = 0) -> Array:
    return _moment(a, axis, 3)


@recipe("scipy.stats.kurtosis")
def kurtosis(a: Array, axis: Static = 0, fisher: Static = True) -> Array:
    return _moment(a, axis, 4) - 3 * fisher


@recipe("scipy.stats.iqr")
def iqr(x: Array, axis: Static = None) -> Array:
    low, high = np.percentile(x, [25, 75], axis)
    return high - low


@recipe("scipy.stats.sem")
def sem(a: Array, axis: Static = 0, ddof: Any = 1) -> Array:
    return a.std(axis, ddof=ddof) / math.sqrt(a.size if axis is None else a.shape[axis])


@recipe("scipy.stats.entropy")
def entropy(pk: Array, qk: Array = None, base: Any = None, axis: Static = 0) -> Array:
    shares = pk / pk.sum(axis, keepdims=True)
    found = np.sum(entr(shares) if qk is None else rel_entr(shares, qk / qk.sum(axis, keepdims=True)), axis)
    return found if base is None else found / math.log(base)


@recipe("scipy.stats.rankdata")
def rankdata(a: Array) -> Array:
    values = np.ravel(a)
    ordered = np.sort(values)
    ranks = (np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right") + 1) / 2
    return np.where(np.isnan(values).any(), np.nan, ranks)


@recipe("scipy.stats.multivariate_normal.logpdf")
def joint_logpdf(x: Array, mean: Array = None, cov: Array = 1) -> Array:
    mean = np.zeros(cov.shape[:1]) if mean is None else mean
    if mean.ndim != 1 or cov.ndim != 2 or x.ndim not in (1, 2):
        raise Unsupported("only a vector of means with a matrix of covariances is supported")
    insist(x.size > len(mean) if x.ndim == 2 else len(x) == len(mean), "one point is given as a vector")
    lower = np.linalg.cholesky(np.asarray(cov, float))
    whitened = (np.asarray(x, float) - mean) @ np.linalg.inv(lower).T
    return -((whitened**2).sum(axis=-1) + len(mean) * math.log(math.tau)) / 2 - np.log(np.diag(lower)).sum()


@recipe("scipy.stats.multivariate_normal.pdf")
def joint_pdf(x: Array, mean: Array = None, cov: Array = 1) -> Array:
    return np.exp(joint_logpdf(x, mean, cov))


@recipe("scipy.integrate.trapezoid")
def trapezoid(y: Array, x: Array = None, dx: Operand = 1.0, axis: Static = -1) -> Array:
    return np.trapezoid(y, x, dx, axis)


@recipe("scipy.integrate.cumulative_trapezoid")
def cumulative_trapezoid(
    y: Array, x: Array = None, dx: Operand = 1.0, axis: Static = -1, initial: Any = None
) -> Array:
    if x is not None:
        dx = on_axis(np.diff(x), axis, y.ndim) if x.ndim == 1 else np.diff(x, axis=axis)
    later, earlier = y[along(axis % y.ndim, slice(1, None))], y[along(axis % y.ndim, slice(None, -1))]
    sums = np.cumsum(dx * (later + earlier) / 2.0, axis)
    return (
        sums
        if initial is None
        else np.pad(sums, [(int(own == axis % y.ndim), 0) for own in list(range(y.ndim))])
    )


@recipe("scipy.integrate.simpson")
def simpson(y: Array, x: Array = None, *, dx: Operand = 1.0, axis: Static = -1) -> Array:
    """A parabola through each three points. If one interval is left, it gets that of the last three."""
    if (x is not None and x.ndim != 1) or np.result_type(y, np.float32) == np.float32:
        raise Unsupported("only double precision is supported, with a vector of points")
    y = np.moveaxis(y, axis, -1)
    count = y.shape[-1]
    insist(count > 2, "Simpson's rule is given more than two points")
    steps = np.full(count - 1, float(dx)) if x is None else np.diff(x).astype(float)
    weights, at = np.zeros(count), 2 * np.arange((count - 1) // 2)
    a, b = steps[at], steps[at + 1]
    weights[at] += (a + b) / 6 * (2 - b / a)
    weights[at + 1] += (a + b) ** 3 / (6 * a * b)
    weights[at + 2] += (a + b) / 6 * (2 - a / b)
    p, q = steps[-2], steps[-1]
    last = np.array([-q * q / (p * (p + q)), (q + 3 * p) / p, (2 * q + 3 * p) / (p + q)]) * q / 6
    weights[-3:] += last * (1 - count % 2)
    return (y * weights).sum(-1)


@recipe("scipy.interpolate.RegularGridInterpolator")
class GridInterpolation:
    """Linear, of a number at each point of a grid."""

    MAY_STAY = True

    def __init__(
        self,
        points: Any,
        values: Any,
        method: Any = "linear",
        bounds_error: Any = True,
        fill_value: Any = np.nan,
    ) -> None:
        self.grid, self.values = [np.asarray(one, float) for one in points], np.asarray(values)
        if method != "linear" or self.values.dtype != np.float64 or self.values.ndim != len(self.grid):
            raise Unsupported("only linear interpolation of numbers of float64 is supported")
        self.raises, self.fill_value = static(bounds_error), fill_value

    def __call__(self, xi: Any, **options: Any) -> Array:
        if options or len(self.grid) == 1 or (isinstance(xi, tuple) and not max(map(np.ndim, xi))):
            leave_to_library(self)
        xi = np.stack(np.broadcast_arrays(*xi), -1) if isinstance(xi, tuple) else np.atleast_2d(xi)
        is_outside, corners = False, [((), 1.0)]
        for axis, line in enumerate(self.grid):
            way = np.sign(line[-1] - line[0])
            rising, x = line * way, xi[..., axis] * way
            low = np.clip(np.searchsorted(rising, x) - 1, 0, len(line) - 2)
            share = (x - rising[low]) / (rising[low + 1] - rising[low])
            is_outside = is_outside | (x < rising[0]) | (x > rising[-1])
            sides = (low, 1 - share), (low + 1, share)
            corners = [((*place, at), weight * own) for place, weight in corners for at, own in sides]
        if self.raises and np.any(is_outside):
            raise ValueError("a point is outside the grid of the interpolation")
        found = sum([self.values[place] * weight for place, weight in corners])
        return (
            found if self.raises or self.fill_value is None else np.where(is_outside, self.fill_value, found)
        )


@recipe("scipy.interpolate.interp1d")
class Interpolation:
    """Linear, of a vector."""

    MAY_STAY = True

    def __init__(
        self,
        x: Any,
        y: Any,
        kind: Any = "linear",
        *,
        bounds_error: Any = None,
        fill_value: Any = np.nan,
        assume_sorted: Any = False,
    ) -> None:
        x, y = np.asarray(x), np.asarray(y)
        if kind != "linear" or y.ndim != 1 or np.result_type(inexact(x), inexact(y)) != np.float64:
            raise Unsupported("only linear interpolation of a vector of float64 is supported")
        order = np.argsort(x, kind="stable")
        self.x, self.y = (x.copy(), y.copy()) if static(assume_sorted) else (x[order], y[order])
        self.fill_value = fill_value
        self.raises = not isinstance(fill_value, str) and (bounds_error is None or static(bounds_error))

    def __call__(self, x: Any) -> Array:
        x = np.asarray(x, float)
        if self.raises and np.any((x < self.x[0]) | (x > self.x[-1])):
            raise ValueError("a value is outside the range of the interpolation")
        high = np.clip(np.searchsorted(self.x, x), 1, len(self.x) - 1)
        slope = (self.y[high] - self.y[high - 1]) / (self.x[high] - self.x[high - 1])
        found = slope * (x - self.x[high - 1]) + self.y[high - 1]
        if self.raises or isinstance(self.fill_value, str):
            return found
        below, above = self.fill_value if isinstance(self.fill_value, tuple) else (self.fill_value,) * 2
        return np.where(x < self.x[0], below, np.where(x > self.x[-1], above, found))
