"""`scipy.special` for real numbers, and the normal distribution of `scipy.stats`."""

import math
from typing import Any

import numpy as np

from npbench.derive.recipes.algebra import inexact
from npbench.derive.recipes.scipy.fits import fitted
from npbench.derive.recipes.table import Array, Operand, Static, helper, recipe, special
from npbench.errors import Unsupported

_ROOT_TWO, _ROOT_TAU = math.sqrt(2), math.sqrt(math.tau)


def real(*given: Any) -> Any:
    """The dtype of a special function's result."""
    kind = np.result_type(*given)
    if kind.kind == "c" or kind.itemsize < 4:
        raise Unsupported(f"this function of {kind} numbers is not supported")
    return kind if kind.kind == "f" else np.dtype(float)


def in_double(function: Any, *given: Any) -> Array:
    """As SciPy computes: in float64, whatever the result's dtype."""
    return np.asarray(function(*[np.asarray(one, float) for one in given]), real(*given))


# The error function


@recipe("scipy.special.erf")
def erf(x: Array) -> Array:
    return special("erf", np.asarray(x, real(x)))


@recipe("scipy.special.erfc")
def erfc(x: Array) -> Array:
    return special("erfc", np.asarray(x, real(x)))


@helper
def _erfcx(x: Array) -> Array:
    """exp(x²) erfc(x)."""
    size = np.abs(x)
    right = fitted("erfcx", 0, 1 - 8 / (size + 4)) / (1 + 2 * size)
    return np.where(x < 0, 2 * np.exp(x * x) - right, right)


@recipe("scipy.special.erfcx")
def erfcx(x: Array) -> Array:
    return in_double(_erfcx, x)


@recipe("scipy.special.ndtr")
def ndtr(x: Array) -> Array:
    return erfc(np.asarray(x, real(x)) / -_ROOT_TWO) / 2


@recipe("scipy.special.log_ndtr")
def log_ndtr(x: Array) -> Array:
    def logarithm(x: Array) -> Array:
        return np.where(x < -1, np.log(_erfcx(np.abs(x) / _ROOT_TWO) / 2) - x * x / 2, np.log1p(-ndtr(-x)))

    return in_double(logarithm, x)


@helper
def _tail_end(tail: Array) -> Array:
    """Where the normal distribution's upper tail has this area: Hastings' guess, and Halley's steps."""
    t = np.sqrt(-2 * np.log(tail))
    x = t - (2.515517 + t * (0.802853 + t * 0.010328)) / (1 + t * (1.432788 + t * (0.189269 + t * 0.001308)))
    for _ in range(2):
        step = _ROOT_TAU * (_erfcx(x / _ROOT_TWO) / 2 - np.exp(x * x / 2 + np.log(tail)))
        x = x + step / (1 - x * step / 2)
    return np.where(tail == 0, np.inf, np.where(tail == 0.5, 0, x))


@recipe("scipy.special.ndtri")
def ndtri(x: Array) -> Array:
    return in_double(lambda p: np.copysign(_tail_end(np.minimum(p, 1 - p)), p - 0.5), x)


@recipe("scipy.special.erfcinv")
def erfcinv(x: Array) -> Array:
    return ndtri(np.asarray(x, real(x)) / 2) / -_ROOT_TWO


@recipe("scipy.special.erfinv")
def erfinv(x: Array) -> Array:
    def inverse(y: Array) -> Array:
        x = np.copysign(_tail_end((1 - np.abs(y)) / 2), y) / _ROOT_TWO
        # Near 0 that has few digits left.
        return np.where(np.abs(y) < 0.1, x - (erf(x) - y) * np.exp(x * x) * (math.sqrt(math.pi) / 2), x)

    return in_double(inverse, x)


@recipe("scipy.stats.norm.cdf")
def normal_cdf(x: Array, loc: Operand = 0, scale: Operand = 1) -> Array:
    return ndtr(_standard(x, loc, scale))


@recipe("scipy.stats.norm.sf")
def normal_sf(x: Array, loc: Operand = 0, scale: Operand = 1) -> Array:
    return ndtr(-_standard(x, loc, scale))


@recipe("scipy.stats.norm.pdf")
def normal_pdf(x: Array, loc: Operand = 0, scale: Operand = 1) -> Array:
    return np.exp(-(_standard(x, loc, scale) ** 2) / 2) / _ROOT_TAU / scale


@recipe("scipy.stats.norm.logpdf")
def normal_logpdf(x: Array, loc: Operand = 0, scale: Operand = 1) -> Array:
    return -(_standard(x, loc, scale) ** 2) / 2 - math.log(_ROOT_TAU) - np.log(scale)


@recipe("scipy.stats.norm.ppf")
def normal_ppf(q: Array, loc: Operand = 0, scale: Operand = 1) -> Array:
    return np.asarray(ndtri(q), float) * scale + loc


@recipe("scipy.stats.norm")
class Normal:
    """The distribution with its parameters fixed."""

    MAY_STAY = True

    def __init__(self, loc: Any = 0, scale: Any = 1) -> None:
        def fixed(function: Any) -> Any:
            return lambda x: function(x, loc, scale)

        self.cdf, self.sf, self.ppf = fixed(normal_cdf), fixed(normal_sf), fixed(normal_ppf)
        self.pdf, self.logpdf = fixed(normal_pdf), fixed(normal_logpdf)


def _standard(x: Array, loc: Any, scale: Any) -> Array:
    return np.asarray((x - np.asarray(loc)) / np.where(scale > 0, scale, np.nan), float)


# The gamma function


@recipe("scipy.special.gamma")
def gamma(x: Array) -> Array:
    x = np.asarray(x, real(x))
    is_pole = (x <= 0) & (x == np.floor(x))
    found = special("gamma", np.where(is_pole | (x > 171.624), 1, x))
    return np.where(
        is_pole, np.where(x == 0, np.copysign(np.inf, x), np.nan), np.where(x > 171.624, np.inf, found)
    )


@recipe("scipy.special.gammaln")
def gammaln(x: Array) -> Array:
    x = np.asarray(x, real(x))
    is_pole = (x <= 0) & (x == np.floor(x))
    return np.where(is_pole, np.inf, special("lgamma", np.where(is_pole, 1, x)))


@recipe("scipy.special.loggamma")
def loggamma(x: Array) -> Array:
    return np.where(x < 0, np.nan, gammaln(x))


@helper
def _digamma(x: Array) -> Array:
    """The asymptotic series beyond 10, and the reflection formula below 0."""
    near = np.where(x < 0, 1 - x, x)
    far = near + 10
    series = 1 / 12
    for term in (-691 / 32760, 1 / 132, -1 / 240, 1 / 252, -1 / 120, 1 / 12):
        series = term + series / (far * far)
    found = np.log(far) - 0.5 / far - series / (far * far) - sum([1 / (near + k) for k in range(10)])
    return np.where(
        x < 0, np.where(x == np.floor(x), np.nan, found - np.pi / np.tan(np.pi * (x - np.rint(x)))), found
    )


@recipe("scipy.special.digamma")
def digamma(x: Array) -> Array:
    return in_double(_digamma, x)


@recipe("scipy.special.betaln")
def betaln(a: Operand, b: Operand) -> Array:
    return in_double(lambda a, b: gammaln(a) + gammaln(b) - gammaln(a + b), a, b)


@recipe("scipy.special.beta")
def beta(a: Operand, b: Operand) -> Array:
    def sign(x: Array) -> Array:
        return np.where((x < 0) & (np.floor(x) % 2 == 1), -1.0, 1.0)

    return in_double(lambda a, b: np.exp(betaln(a, b)) * sign(a) * sign(b) * sign(a + b), a, b)


def _whole(x: Array) -> Array:
    return np.where(x < 2**40, np.rint(x), x)


@recipe("scipy.special.factorial")
def factorial(n: Array, exact: Static = False) -> Any:
    if exact:
        return math.factorial(n)
    found = gamma(np.asarray(n, float) + 1)
    return np.where(n < 0, 0, np.where(n == np.floor(n), _whole(found), found))


@recipe("scipy.special.comb")
def comb(N: Array, k: Array, *, exact: Static = False) -> Any:
    if exact:
        return math.comb(N, k)
    N, k = np.asarray(N, float), np.asarray(k, float)
    found = np.exp(gammaln(N + 1) - gammaln(k + 1) - gammaln(N - k + 1))
    found = np.where((N == np.floor(N)) & (k == np.floor(k)), _whole(found), found)
    return np.where((0 <= k) & (k <= N), found, 0)


@recipe("scipy.special.gammainc", only_types=True)
def gammainc(a: Operand, x: Operand) -> Array:
    return np.asarray(a + x, real(a, x))


@recipe("scipy.special.gammaincc", only_types=True)
def gammaincc(a: Operand, x: Operand) -> Array:
    return np.asarray(a + x, real(a, x))


# Logarithms and their kin


@recipe("scipy.special.expit")
def expit(x: Array) -> Array:
    return 1 / (1 + np.exp(-np.asarray(x, real(x))))


@recipe("scipy.special.log_expit")
def log_expit(x: Array) -> Array:
    x = np.asarray(x, real(x))
    return np.minimum(x, 0) - np.log1p(np.exp(-np.abs(x)))


@recipe("scipy.special.logit")
def logit(x: Array) -> Array:
    x = np.asarray(x, real(x))
    return np.where(np.abs(x - 0.5) < 0.2, np.log1p((2 * x - 1) / (1 - x)), np.log(x / (1 - x)))


@recipe("scipy.special.xlogy")
def xlogy(x: Operand, y: Operand) -> Array:
    return in_double(lambda x, y: np.where((x == 0) & (y == y), 0, x * np.log(y)), x, y)


@recipe("scipy.special.xlog1py")
def xlog1py(x: Operand, y: Operand) -> Array:
    return in_double(lambda x, y: np.where((x == 0) & (y == y), 0, x * np.log1p(y)), x, y)


@recipe("scipy.special.entr")
def entr(x: Array) -> Array:
    return np.where(x < 0, -np.inf, -xlogy(x, x))


@recipe("scipy.special.rel_entr")
def rel_entr(x: Operand, y: Operand) -> Array:
    def entropy(x: Array, y: Array) -> Array:
        return np.where((x < 0) | (y < 0), np.inf, np.where((x == 0) & (y == y), 0, x * np.log(x / y)))

    return in_double(entropy, x, y)


@recipe("scipy.special.logsumexp")
def logsumexp(a: Array, axis: Static = None, b: Array = None, keepdims: Static = False) -> Array:
    a = np.asarray(a, real(a) if b is None else real(a, b))
    a = a if b is None else np.where(b == 0, -np.inf, a)
    top = np.max(a, axis, keepdims=True)
    top = np.where(np.isfinite(top), top, 0)
    terms = np.exp(a - top) if b is None else b * np.exp(a - top)
    return np.log(np.sum(terms, axis, keepdims=keepdims)) + (top if keepdims else np.max(top, axis))


@recipe("scipy.special.softmax")
def softmax(x: Array, axis: Static = None) -> Array:
    terms = np.exp(x - np.max(x, axis, keepdims=True))
    return terms / np.sum(terms, axis, keepdims=True)


@recipe("scipy.special.log_softmax")
def log_softmax(x: Array, axis: Static = None) -> Array:
    top = np.max(x, axis, keepdims=True)
    shifted = inexact(x - np.where(np.isfinite(top), top, 0))
    return shifted - np.log(np.sum(np.exp(shifted), axis, keepdims=True))


@recipe("scipy.special.log1p")
def log1p(x: Array) -> Array:
    return np.log1p(np.asarray(x, real(x)))


@recipe("scipy.special.expm1")
def expm1(x: Array) -> Array:
    return np.expm1(np.asarray(x, real(x)))


@recipe("scipy.special.cbrt")
def cbrt(x: Array) -> Array:
    return np.cbrt(np.asarray(x, real(x)))


# Elliptic integrals and orthogonal polynomials


def _means(m: Array) -> tuple[Array, Array]:
    """The arithmetic-geometric mean of 1 and the root of 1 - m, and Gauss's sum of the squared differences."""
    a, b, total = np.ones_like(m), np.sqrt(1 - m), m / 2
    for step in range(12):
        total = total + 2.0**step * ((a - b) / 2) ** 2
        a, b = (a + b) / 2, np.sqrt(a * b)
    return a, total


@recipe("scipy.special.ellipk", helper=True)
def ellipk(x: Array) -> Array:
    return in_double(lambda m: np.where(m == 1, np.inf, np.pi / 2 / _means(m)[0]), x)


@recipe("scipy.special.ellipe", helper=True)
def ellipe(x: Array) -> Array:
    mean, total = _means(np.asarray(x, float))
    return np.asarray(np.where(x == 1, 1, np.pi / 2 / mean * (1 - total)), real(x))


def _recurrence(n: Array, x: Array, rule: Any) -> Array:
    """P[n], where P[k + 1] = a * P[k] - b * P[k - 1] for `a, b = rule(k, x)`."""
    if n.ndim or n.dtype.kind not in "iu" or real(x) != np.float64:
        raise Unsupported("the degree must be one integer, and the points float64")
    before, found = np.zeros(x.shape), np.ones(x.shape)
    for k in range(n):
        a, b = rule(k, x)
        before, found = found, a * found - b * before
    return found


@recipe("scipy.special.eval_legendre", helper=True)
def eval_legendre(n: Array, x: Array) -> Array:
    return _recurrence(n, x, lambda k, x: ((2 * k + 1) / (k + 1) * x, k / (k + 1)))


@recipe("scipy.special.eval_hermite", helper=True)
def eval_hermite(n: Array, x: Array) -> Array:
    return _recurrence(n, x, lambda k, x: (2 * x, 2 * k))


@recipe("scipy.special.eval_chebyt", helper=True)
def eval_chebyt(n: Array, x: Array) -> Array:
    return _recurrence(n, x, lambda k, x: (min(k + 1, 2) * x, 1))


@recipe("scipy.special.eval_laguerre", helper=True)
def eval_laguerre(n: Array, x: Array) -> Array:
    return _recurrence(n, x, lambda k, x: ((2 * k + 1 - x) / (k + 1), k / (k + 1)))
