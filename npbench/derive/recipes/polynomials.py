"""Polynomials. Under `np` the highest power comes first, and under `np.polynomial` the lowest."""

from typing import Any

import numpy as np

from npbench.derive.recipes.algebra import inexact
from npbench.derive.recipes.arranging import on_axis
from npbench.derive.recipes.table import Array, Operand, Static, recipe
from npbench.errors import Unsupported


@recipe()
def polyval(p: Array, x: Array) -> Array:
    total = np.zeros(np.broadcast_shapes(x.shape, p.shape[1:]), np.result_type(p, x))
    for k in range(len(p)):
        total = total * x + p[k]
    return total


@recipe()
def vander(x: Array, N: Any = None, increasing: Static = False) -> Array:
    count = len(x) if N is None else N
    factors = np.where(np.arange(count) == 0, 1, x.astype(np.result_type(x, np.int64), copy=False)[:, None])
    powers = np.cumprod(factors, 1)
    return powers if increasing else powers[:, ::-1].copy()


@recipe(helper=True)
def polyfit(x: Array, y: Array, deg: Any, rcond: Any = None, *, w: Array = None) -> Array:
    powers, y = np.vander(inexact(x), deg + 1), inexact(y)
    if w is not None:
        powers, y = powers * w[:, None], y * on_axis(w, 0, y.ndim)
    scale = np.sqrt(np.sum(powers * powers, 0))
    share = len(x) * np.finfo(inexact(x).dtype).eps if rcond is None else rcond
    return np.linalg.lstsq(powers / scale, y, share)[0] / on_axis(scale, 0, y.ndim)


@recipe()
def polyder(p: Array, m: Static = 1) -> Array:
    for _ in range(m):
        p = p[:-1] * np.arange(len(p) - 1, 0, -1)
    return p


@recipe()
def polyint(p: Array, m: Static = 1, k: Array = None) -> Array:
    for place in range(m):
        constant = 0.0 if k is None else k if not k.ndim else k[min(place, len(k) - 1)]
        p = np.append(p / np.arange(len(p), 0, -1), constant)
    return p


def _aligned(*both: Array) -> list[Array]:
    a, b = [np.atleast_1d(one) for one in both]
    return [np.pad(one, (max(len(a), len(b)) - len(one), 0)) for one in (a, b)]


@recipe()
def polyadd(a1: Array, a2: Array) -> Array:
    return np.add(*_aligned(a1, a2))


@recipe()
def polysub(a1: Array, a2: Array) -> Array:
    return np.subtract(*_aligned(a1, a2))


@recipe()
def polymul(a1: Array, a2: Array) -> Array:
    product = np.convolve(a1, a2)
    # NumPy drops the zeros that lead each factor.
    return product[_leading_zeros(np.atleast_1d(a1)) + _leading_zeros(np.atleast_1d(a2)) :]


def _leading_zeros(p: Array) -> Any:
    return np.where(p != 0, np.arange(len(p)), len(p) - 1).min()


@recipe(helper=True)
def poly(seq_of_zeros: Array) -> Array:
    if seq_of_zeros.ndim != 1 or seq_of_zeros.dtype.kind == "c":
        raise Unsupported("np.poly is supported for real roots only; multiply the factors with np.convolve")
    found = np.zeros(len(seq_of_zeros) + 1, inexact(seq_of_zeros).dtype)
    found[0] = 1
    for root in seq_of_zeros:
        found[1:] -= root * found[:-1]
    return found


def _beside(c: Array, x: Any, tensor: bool) -> Array:
    """The coefficients, with axes for the points if there are several series."""
    c = inexact(np.atleast_1d(c))
    return c[(...,) + (None,) * np.ndim(x)] if tensor and c.ndim > 1 else c


@recipe("polynomial.polynomial.polyval")
def series_value(x: Operand, c: Array, tensor: Static = True) -> Array:
    c = _beside(c, x, tensor)
    total = c[-1] + x * 0
    for k in range(len(c) - 2, -1, -1):
        total = c[k] + total * x
    return total


@recipe("polynomial.polynomial.polyvander")
def series_powers(x: Array, deg: Any) -> Array:
    return np.cumprod(np.where(np.arange(deg + 1) == 0, 1, inexact(np.atleast_1d(x))[..., None]), -1)


@recipe("polynomial.polynomial.polyfit")
def series_fit(x: Array, y: Array, deg: Any, rcond: Any = None, *, w: Array = None) -> Array:
    if np.ndim(deg):
        raise Unsupported("a list of degrees is not supported; use np.linalg.lstsq")
    kind = np.result_type(inexact(x), inexact(y))
    return np.polyfit(x, y, deg, rcond, w=w)[::-1].astype(kind)


@recipe("polynomial.polynomial.polyder")
def series_derivative(c: Array, m: Static = 1) -> Array:
    c = inexact(c).copy()
    for _ in range(m):
        c = c[1:] * on_axis(np.arange(1, len(c)).astype(c.dtype), 0, c.ndim) if len(c) > 1 else c * 0
    return c


@recipe("polynomial.polynomial.polyint")
def series_integral(c: Array, m: Static = 1) -> Array:
    for _ in range(m):
        c = np.concatenate([np.zeros_like(inexact(c[:1])), c / on_axis(np.arange(1, len(c) + 1), 0, c.ndim)])
    return c


@recipe("polynomial.polynomial.polyval2d")
def series_value_2d(x: Operand, y: Operand, c: Array) -> Array:
    return series_value(y, series_value(x, c), False)


def _trimmed(c: Array) -> Array:
    return inexact(c)[: len(c) - _leading_zeros(c[::-1])]


@recipe("polynomial.polynomial.polyadd")
def series_sum(c1: Array, c2: Array) -> Array:
    return _trimmed(np.polyadd(c1[::-1], c2[::-1])[::-1])


@recipe("polynomial.polynomial.polysub")
def series_difference(c1: Array, c2: Array) -> Array:
    return series_sum(c1, -c2)


@recipe("polynomial.polynomial.polymul")
def series_product(c1: Array, c2: Array) -> Array:
    return _trimmed(np.convolve(c1, c2))


@recipe("polynomial.polynomial.polyfromroots")
def series_of_roots(roots: Array) -> Array:
    return np.poly(roots)[::-1].copy()


def _clenshaw(x: Any, c: Array, rule: Any) -> Array:
    """The sum of a series whose terms follow P[k + 1] = a * P[k] - b * P[k - 1], where `a, b = rule(k)`."""
    total = c[-1] + x * 0
    later = np.zeros_like(total)
    for k in range(len(c) - 2, -1, -1):
        total, later = c[k] + rule(k)[0] * total - rule(k + 1)[1] * later, total
    return total


@recipe("polynomial.chebyshev.chebval", helper=True)
def chebval(x: Operand, c: Array, tensor: Static = True) -> Array:
    return _clenshaw(x, _beside(c, x, tensor), lambda k: (min(k + 1, 2) * x, 1))


@recipe("polynomial.legendre.legval", helper=True)
def legval(x: Operand, c: Array, tensor: Static = True) -> Array:
    return _clenshaw(x, _beside(c, x, tensor), lambda k: ((2 * k + 1) / (k + 1) * x, k / (k + 1)))


@recipe("polynomial.hermite.hermval", helper=True)
def hermval(x: Operand, c: Array, tensor: Static = True) -> Array:
    return _clenshaw(x, _beside(c, x, tensor), lambda k: (2 * x, 2 * k))


@recipe("polynomial.laguerre.lagval", helper=True)
def lagval(x: Operand, c: Array, tensor: Static = True) -> Array:
    return _clenshaw(x, _beside(c, x, tensor), lambda k: ((2 * k + 1 - x) / (k + 1), k / (k + 1)))


@recipe("poly1d")
class Poly1d:
    MAY_STAY = True

    def __init__(self, c_or_r: Any) -> None:
        self.coeffs = np.atleast_1d(c_or_r)

    @staticmethod
    def stands_for(value: Any) -> bool:
        return isinstance(value, np.poly1d)

    @staticmethod
    def parts(value: Any) -> dict[str, Any]:
        return {"coeffs": "{0}.coeffs"}

    @property
    def c(self) -> Array:
        return self.coeffs

    def __call__(self, val: Any) -> Array:
        return np.polyval(self.coeffs, val)

    def deriv(self, m: Any = 1) -> "Poly1d":
        return Poly1d(np.polyder(self.coeffs, m))

    def integ(self, m: Any = 1) -> "Poly1d":
        return Poly1d(np.polyint(self.coeffs, m))
